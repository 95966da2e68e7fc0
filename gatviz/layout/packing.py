"""Packing connected components into one square, each with area in proportion to its nodes.

Each component gets a square tile on a grid of cells. A cell is [row, column], counted from the
top left, so that the components read like text, largest first.
"""

import numpy as np
from scipy import ndimage

from gatviz.core.arrays import Array
from gatviz.layout.points import fitted

CELLS_PER_UNIT = 3  # a node has about one square unit


def pack(batches: list[Array]) -> Array:
    """Place batches of components, largest first, and return all their points in one array."""
    if len(batches) == len(batches[0]) == 1:
        return batches[0][0]
    counts, sizes = np.transpose([batch.shape for batch in batches])
    extents = CELLS_PER_UNIT * (sizes**0.5 - 0.85)
    margins = CELLS_PER_UNIT * np.minimum(sizes**0.25, 2)
    shapes = [fitted(batch, extent) for batch, extent in zip(batches, extents, strict=True)]
    tiles = np.round(extents + margins).astype(int).repeat(counts)
    # One very large component is roughly round, so small ones can use the corners of its tile.
    is_giant = sizes[0] > 20 and tiles[0] > 2 * tiles[1]
    taken = _footprint(shapes[0][0], tiles[0]) if is_giant else np.ones((tiles[0],) * 2, bool)
    side = max(tiles[0], int(np.sqrt(taken.sum() + (tiles[1:] ** 2).sum())))
    while (corners := _place(tiles[1:], np.pad(taken, (0, side - tiles[0])))) is None:
        side += 1 + side // 50
    centres = _point(*(np.vstack([(0, 0), corners]).T + tiles / 2))
    return np.concatenate(shapes, axis=None) + centres.repeat(sizes.repeat(counts))


def _point(row: Array, column: Array) -> Array:
    return column - 1j * row


def _footprint(z: Array, side: int) -> Array:
    """The cells of a tile that are in or near a 16-sided outline around the centred points."""
    cells = _point(*(np.indices((side, side)) - (side - 1) / 2))
    inside = np.ones((side, side), bool)
    for turn in np.exp(2j * np.pi * np.arange(16) / 16):
        inside &= (cells * turn).real <= (z * turn).real.max() + 0.75 * CELLS_PER_UNIT
    return inside


def _place(tiles: Array, taken: Array) -> Array | None:
    """The top left cell of each tile, or None when the free cells run out."""
    corners = []
    sides, counts = np.unique(tiles, return_counts=True)
    for side, count in zip(sides[::-1], counts[::-1], strict=True):
        while count:
            blocked = ndimage.maximum_filter(
                taken, side, mode="constant", cval=True, origin=-(side // 2)
            )
            if blocked.all():
                return None
            # Tiles that line up with the first free place cannot collide: set them all at once.
            top, left = np.mod(np.unravel_index(blocked.argmin(), blocked.shape), side)
            found = np.argwhere(~blocked[top::side, left::side])[:count] * side + (top, left)
            rows, columns = found.T[:, :, None, None]
            taken[rows + np.arange(side)[:, None], columns + np.arange(side)] = True
            corners.append(found)
            count -= len(found)
    return np.concatenate(corners)
