"""Edges grouped by target, with the row-wise operations that attention needs.

Values on edges have shape (heads, edges), and values on nodes (heads, nodes, ...).
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, frozen, ranges, with_values
from gatviz.core.parallel import cache_sized

FEW_ROWS = 200  # with fewer targets, NumPy's sum is done before SciPy's has started


class Edges:
    """Edges j → i, sorted by target i. Every target has at least one edge.

    The targets are nodes 0 … n_targets - 1. They are fewer than the sources when only some
    outputs are wanted, as in training.
    """

    def __init__(self, index: Array, n_sources: int) -> None:
        self.index = frozen(index)
        self.source, self.target = index
        self.degree = np.bincount(self.target)
        self.n_sources, self.n_targets = n_sources, len(self.degree)
        self.row_start = np.cumsum(self.degree) - self.degree
        self._patterns: dict[int, tuple[sparse.csr_array, sparse.csc_array]] = {}

    @classmethod
    def with_self_loops(cls, edge_index: Array, n: int) -> Edges:
        """Every node gets exactly one self-loop. Repeated edges stay repeated, as in PyG."""
        source, target = edge_index
        cells = np.concatenate([(target * n + source)[source != target], np.arange(n) * (n + 1)])
        cells.sort()
        return cls(np.stack(np.divmod(cells, n)[::-1]), n)

    def __len__(self) -> int:
        return len(self.source)

    def at_source(self, values: Array, part: slice = slice(None)) -> Array:
        """values[j] on each edge."""
        return values.take(self.source[part], axis=1, mode="wrap")  # the quickest mode

    def at_target(self, values: Array, part: slice = slice(None)) -> Array:
        """values[i] on each edge."""
        return values.take(self.target[part], axis=1, mode="wrap")

    def dot(self, of_target: Array, of_source: Array) -> Array:
        """of_target[i] · of_source[j] on each edge."""
        heads, _, f = of_source.shape
        products = np.empty((heads, len(self)), of_source.dtype)
        for part in cache_sized(len(self), heads * f):
            terms = self.at_target(of_target, part)
            terms *= self.at_source(of_source, part)
            products[:, part] = terms @ np.ones(f, terms.dtype)
        return products

    def sum_to_targets(self, weights: Array, of_source: Array) -> Array:
        """Σ_j weights_ij of_source[j] for each target i."""
        return _product(self._pattern(len(weights))[0], weights, of_source)

    def sum_to_sources(self, weights: Array, of_target: Array) -> Array:
        """Σ_i weights_ij of_target[i] for each source j."""
        return _product(self._pattern(len(weights))[1], weights, of_target)

    def row_max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.row_start, axis=1)

    def row_sum(self, values: Array) -> Array:
        """Σ_j values_ij for each target i."""
        if values.ndim == 2 and self.n_targets < FEW_ROWS:
            return np.add.reduceat(values, self.row_start, axis=1)
        if values.ndim == 2:
            return self.sum_to_targets(values, np.ones((len(values), self.n_sources), values.dtype))
        return np.stack([self._by_target @ head for head in values])

    def column_sum(self, values: Array) -> Array:
        """Σ_i values_ij for each source j."""
        if values.ndim == 2:
            return self.sum_to_sources(values, np.ones((len(values), self.n_targets), values.dtype))
        return np.stack([self._by_source @ head for head in values])

    @cached_property
    def _by_target(self) -> sparse.csr_array:
        return _incidence(self.target, self.n_targets).tocsr()

    @cached_property
    def _by_source(self) -> sparse.csc_array:
        return _incidence(self.source, self.n_sources)

    @cached_property
    def loops(self) -> Edges:
        """The same targets, with self-loops alone."""
        return Edges(np.tile(np.arange(self.n_targets), (2, 1)), self.n_sources)

    def receptive_field(self, nodes: Array, depth: int) -> tuple[Array, list[Edges]]:
        """All that `depth` layers read to give the output at `nodes`.

        Returns the nodes that are read, nearest first, and each layer's edges between them,
        renumbered in that order.
        """
        number = np.full(self.n_sources, -1)
        number[nodes] = np.arange(len(nodes))
        layers: list[Edges] = []
        for _ in range(depth):
            source = self.source[ranges(self.row_start[nodes], self.degree[nodes])]
            target = np.arange(len(nodes)).repeat(self.degree[nodes])
            reached = np.zeros(self.n_sources, bool)
            reached[source] = True
            nodes = np.append(nodes, np.flatnonzero(reached & (number < 0)))
            number[nodes] = np.arange(len(nodes))
            layers.insert(0, Edges(np.stack([number[source], target]), len(nodes)))
        return nodes, layers

    def _pattern(self, heads: int) -> tuple[sparse.csr_array, sparse.csc_array]:
        """A matrix with each head's targets × sources block on its diagonal, and its transpose."""
        if heads not in self._patterns:
            head, size = np.arange(heads)[:, None], heads * len(self)
            columns = (self.source + head * self.n_sources).ravel().astype(np.int32)
            starts = np.append(self.row_start + head * len(self), size).astype(np.int32)
            shape = (heads * self.n_targets, heads * self.n_sources)
            matrix = sparse.csr_array((np.empty(size, bool), columns, starts), shape)
            self._patterns[heads] = matrix, matrix.T
        return self._patterns[heads]


def _product(pattern: sparse.sparray, weights: Array, values: Array) -> Array:
    rest = values.shape[2:]
    product = with_values(pattern, weights.reshape(-1)) @ values.reshape(-1, *rest)
    return product.reshape(len(weights), -1, *rest)


def _incidence(ends: Array, nodes: int) -> sparse.csc_array:
    """(nodes, edges), with a 1 at each edge's end."""
    ones, columns = np.ones(len(ends), np.float32), np.arange(len(ends) + 1, dtype=np.int32)
    return sparse.csc_array((ones, ends.astype(np.int32), columns), (nodes, len(ends)))
