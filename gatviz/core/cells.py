"""A layer's attention as the occupied cells of its matrix."""

from functools import cached_property

import numpy as np

from gatviz.core.arrays import Array


class Cells:
    """Distinct (target, source) pairs, row by row. Unlike Edges, a row may be empty."""

    def __init__(self, edge_index: Array, n: int) -> None:
        self.n = n
        self.source, self.target = edge_index
        key = self.target * n + self.source
        self._first = None  # each cell's first edge, unless cells and edges are the same
        if (np.diff(key) <= 0).any():
            order = np.argsort(key, kind="stable")
            is_first = np.diff(key[order], prepend=-1) > 0
            self._first, self._repeats = order[is_first], order[~is_first]
            self._repeated_cells = np.cumsum(is_first)[~is_first] - 1
            self.source, self.target = edge_index[:, self._first]
        self.degree = np.bincount(self.target, minlength=n)
        self.row_start = np.cumsum(self.degree) - self.degree

    def __len__(self) -> int:
        return len(self.source)

    def values(self, alpha: Array) -> Array:
        """α (edges, heads) → (heads, cells). A repeated edge's weights add up."""
        if self._first is None:
            return alpha.T
        merged = alpha.T.take(self._first, axis=1, mode="wrap")
        np.add.at(merged.T, self._repeated_cells, alpha[self._repeats])
        return merged

    def row(self, node: int) -> Array:
        """The cells in which `node` is the target."""
        return np.arange(self.degree[node]) + self.row_start[node]

    def column(self, node: int) -> Array:
        """The cells in which `node` is the source."""
        return np.flatnonzero(self.source == node)

    @cached_property
    def choosing(self) -> Array:
        """The rows with more than one cell. The others have no choice to make."""
        return np.flatnonzero(self.degree > 1)


def entropy(alpha: Array, degree: Array) -> Array:
    """−Σ_j α_ij log₂ α_ij in bits, for rows laid end to end: (heads, cells) → (heads, rows)."""
    bits = np.zeros((len(alpha), len(degree)), alpha.dtype)
    terms = alpha * np.log2(np.maximum(alpha, 1e-30))
    starts = (np.cumsum(degree) - degree)[degree > 0]
    bits[:, degree > 0] = np.abs(np.add.reduceat(terms, starts, axis=1))
    return bits
