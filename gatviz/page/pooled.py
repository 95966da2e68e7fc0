"""A matrix with too many cells to send, as blocks: for the plot, and for the heads' thumbnails."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.figures.colours import RELATIVE_RANGE
from gatviz.layout.arrangement import Arrangement
from gatviz.layout.pooling import Box, Pooling
from gatviz.page.packing import Columns, rounded

THUMBNAIL_BLOCKS = 28
RELATIVE_DECIMALS, LARGEST_RATIO = 2, 600  # so that a ratio fits 16 bits


def pooling(arrangement: Arrangement, cells: Cells, box: Box | None) -> Pooling:
    return Pooling.of(cells, arrangement.rank, box or (0, cells.n, 0, cells.n))


def blocks(pooling: Pooling) -> Columns:
    return {
        "span": pooling.span,
        "row": pooling.row.astype(np.int32),
        "column": pooling.column.astype(np.int32),
    }


def values(
    pooling: Pooling, cells: Cells, alpha: Array, is_relative: bool, decimals: int
) -> Columns:
    """One head's value in each block."""
    if not len(pooling.row):
        pooled = alpha[:0]
    elif is_relative:
        ratios = pooling.furthest(alpha * cells.row_size, RELATIVE_RANGE[1])
        pooled, decimals = np.minimum(ratios, LARGEST_RATIO), RELATIVE_DECIMALS
    else:
        pooled = pooling.largest(alpha)
    return {"values": rounded(pooled, decimals), "unit": 10**-decimals, "relative": is_relative}


def coarse_poolings(arrangement: Arrangement, cells: tuple[Cells, ...]) -> tuple[Pooling, ...]:
    box = (0, cells[0].n, 0, cells[0].n)
    distinct = {k: Pooling.of(k, arrangement.rank, box, THUMBNAIL_BLOCKS) for k in set(cells)}
    return tuple(distinct[layer] for layer in cells)


def thumbnails(
    poolings: tuple[Pooling, ...],
    cells: tuple[Cells, ...],
    alphas: tuple[Array, ...],
    is_relative: bool,
) -> Columns:
    """For each layer, a grid for each head and then for their mean. An empty block holds 0."""
    grids = []
    for pooled, layer, alpha in zip(poolings, cells, alphas, strict=True):
        heads = [*alpha, alpha.mean(axis=0)] if len(alpha) > 1 else alpha
        grid = np.zeros((len(heads), THUMBNAIL_BLOCKS, THUMBNAIL_BLOCKS), np.uint16)
        for picture, head in zip(grid, heads, strict=True):
            found = values(pooled, layer, head, is_relative, 4)
            picture[pooled.row // pooled.span, pooled.column // pooled.span] = found["values"] + 1
        grids.append(grid.ravel())
    return {
        "size": THUMBNAIL_BLOCKS,
        "grids": grids,
        "unit": found["unit"],
        "relative": is_relative,
    }
