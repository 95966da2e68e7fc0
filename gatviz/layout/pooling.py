"""A matrix with more cells than pixels, as square blocks that each show their most extreme cell."""

from dataclasses import dataclass

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells

BLOCKS = 96  # along each side, unless more are asked for
MAX_BLOCKS = 254  # so that a block's number fits 16 bits, which NumPy sorts in linear time

Box = tuple[float, float, float, float]  # left, right, then the low and high end of y


@dataclass(frozen=True, eq=False)
class Pooling:
    """The occupied square blocks of part of the matrix."""

    span: int  # cells along a block's side
    row: Array  # each block's first row
    column: Array  # and first column
    _members: Array  # the cells, block by block
    _first: Array  # where each block starts in _members

    @classmethod
    def of(cls, cells: Cells, rank: Array, box: Box, blocks: int = BLOCKS) -> Pooling:
        """`rank` is each node's row, and `box` is in columns and rows."""
        blocks = min(blocks, MAX_BLOCKS)
        span = max(1, int(np.ceil(max(box[1] - box[0], box[3] - box[2]) / blocks)))
        left, top, side = int(box[0]) // span, int(box[2]) // span, blocks + 2
        column, row = (rank // span - left)[cells.source], (rank // span - top)[cells.target]
        members = np.flatnonzero((column >= 0) & (column < side) & (row >= 0) & (row < side))
        block = (row[members] * side + column[members]).astype(np.uint16)
        order = np.argsort(block, kind="stable")
        sizes = np.bincount(block)
        row, column = np.divmod(np.flatnonzero(sizes), side)
        first = (np.cumsum(sizes) - sizes)[sizes > 0]
        return cls(span, (row + top) * span, (column + left) * span, members[order], first)

    def largest(self, alpha: Array) -> Array:
        """The largest α in each block."""
        return np.maximum.reduceat(alpha.take(self._members, mode="wrap"), self._first)

    def furthest(self, relative: Array, limit: float = np.inf) -> Array:
        """The α × degree in each block that is furthest from 1, as a ratio.

        A mean would let high and low cells cancel, so that sharp attention would look uniform.
        Ratios past `limit`, the end of the scale, count as equal, and then the high one wins.
        """
        values = relative.take(self._members, mode="wrap")
        high = np.maximum.reduceat(values, self._first)
        low = np.minimum.reduceat(values, self._first)
        return np.where((high * low >= 1) | (high >= limit), high, low)
