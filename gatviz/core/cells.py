"""A layer's attention as the occupied cells of its matrix."""

import copy
from functools import cached_property

import numpy as np

from gatviz.core.arrays import Array


class Cells:
    """Distinct (target, relation, source) triples, in that order. A row may be empty.

    Two relations that join the same nodes make two cells. With `per_relation`, each relation in
    a row has a softmax of its own; otherwise the whole row shares one.
    """

    def __init__(
        self, edge_index: Array, n: int, relation: Array | None = None, per_relation: bool = False
    ) -> None:
        self.n, self.relation = n, relation
        self.per_relation = per_relation and relation is not None
        self.source, self.target = edge_index
        row = self.target
        if relation is not None:
            row = row * (relation.max(initial=0) + 1) + relation
        key = row * n + self.source
        self._first = None  # each cell's first edge, unless cells and edges are the same
        self._kept: Array | None = None  # the cells that `only` has kept
        if (np.diff(key) <= 0).any():
            order = np.argsort(key, kind="stable")
            is_first = np.diff(key[order], prepend=-1) > 0
            self._first, self._repeats = order[is_first], order[~is_first]
            self._repeated_cells = np.cumsum(is_first)[~is_first] - 1
            self.source, self.target = edge_index[:, self._first]
            self.relation = None if relation is None else relation[self._first]
        self._count_rows()

    def _count_rows(self) -> None:
        self.degree = np.bincount(self.target, minlength=self.n)
        self.row_start = np.cumsum(self.degree) - self.degree

    def __len__(self) -> int:
        return len(self.source)

    def only(self, relation: int) -> Cells:
        """The cells of one relation. Their `values` still takes the whole layer's α."""
        if self.relation is None:
            return self
        kept, cells = np.flatnonzero(self.relation == relation), copy.copy(self)
        for derived in ("softmax_sizes", "softmax_targets"):
            vars(cells).pop(derived, None)
        cells.source, cells.target = self.source[kept], self.target[kept]
        cells.relation, cells.row_size = self.relation[kept], self.row_size[kept]
        cells._kept = kept if self._kept is None else self._kept[kept]
        cells._count_rows()
        return cells

    def values(self, alpha: Array) -> Array:
        """α (edges, heads) → (heads, cells). A repeated edge's weights add up."""
        merged = alpha.T
        if self._first is not None:
            merged = merged.take(self._first, axis=1, mode="wrap")
            np.add.at(merged.T, self._repeated_cells, alpha[self._repeats])
        return merged if self._kept is None else merged[:, self._kept]

    def row(self, node: int) -> Array:
        """The cells in which `node` is the target."""
        return np.arange(self.degree[node]) + self.row_start[node]

    def column(self, node: int) -> Array:
        """The cells in which `node` is the source."""
        return np.flatnonzero(self.source == node)

    @cached_property
    def softmax_sizes(self) -> Array:
        """How many cells each softmax has. The cells of one softmax lie next to each other."""
        if self.relation is None or not self.per_relation:
            return self.degree[self.degree > 0]
        starts = np.diff(self.target, prepend=-1) | np.diff(self.relation, prepend=-1)
        return np.diff(np.flatnonzero(starts), append=len(self))

    @cached_property
    def softmax_targets(self) -> Array:
        """The node that each softmax belongs to."""
        return self.target[np.cumsum(self.softmax_sizes) - 1]

    @cached_property
    def row_size(self) -> Array:
        """For each cell, how many cells share its softmax. A plain mean gives it 1 / row_size."""
        return self.softmax_sizes.repeat(self.softmax_sizes)

    def entropy(self, values: Array) -> Array:
        """(heads, cells) → (heads, nodes), in bits. A node with several softmaxes gets the mean."""
        if not self.per_relation:
            return entropy(values, self.degree)
        bits = np.zeros((self.n, len(values)), values.dtype)
        np.add.at(bits, self.softmax_targets, entropy(values, self.softmax_sizes).T)
        return bits.T / np.maximum(np.bincount(self.softmax_targets, minlength=self.n), 1)


def entropy(alpha: Array, degree: Array) -> Array:
    """−Σ_j α_ij log₂ α_ij in bits, for rows laid end to end: (heads, cells) → (heads, rows)."""
    bits = np.zeros((len(alpha), len(degree)), alpha.dtype)
    terms = alpha * np.log2(np.maximum(alpha, 1e-30))
    starts = (np.cumsum(degree) - degree)[degree > 0]
    bits[:, degree > 0] = np.abs(np.add.reduceat(terms, starts, axis=1))
    return bits
