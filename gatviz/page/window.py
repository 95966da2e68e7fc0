"""The part of a large graph that a browser is sent: it follows the screen, not the graph's size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.layout.arrangement import Arrangement
from gatviz.state.snapshot import Snapshot

WHOLE_NODES, WHOLE_CELLS = 4_000, 40_000  # a graph within both is sent whole
OVERVIEW_NODES, OVERVIEW_CELLS = 2_000, 12_000
BLOCKS = 96  # the matrix is pooled to this many rows and columns
LISTED = 500  # neighbours of the focused node, in each direction
FIRST_HOP, SECOND_HOP = 24, 8  # neighbours whose own neighbours are sent, and how many of those

Box = tuple[float, float, float, float]  # left, right, then the low and high end of y


@dataclass(frozen=True, eq=False)
class Window:
    """The nodes and cells that a browser is sent. None stands for all of them."""

    nodes: Array | None = None
    cells: dict[int, Array] | None = None  # by layer
    about: dict[str, Any] = field(default_factory=dict)  # what the scripts need to know of it

    def of_layer(self, layer: int) -> Array | slice:
        return slice(None) if self.cells is None else self.cells.get(layer, slice(0))


EVERYTHING = Window()


def of(snapshot: Snapshot, boxes: Mapping[str, Box]) -> Window:
    memo, cells, node = snapshot.memo, snapshot.shown_cells, snapshot.node
    positions = snapshot.arrangement.positions
    drawn = memo(overview, positions, cells, boxes.get("graph", (0, 1, 0, 1)))
    # Bytes compare by value, and most slider moves keep the same neighbours.
    around = (
        ()
        if node is None
        else ((snapshot.shown_layer, neighbourhood(cells, snapshot.shown_alpha, node).tobytes()),)
    )
    return memo(
        _window,
        snapshot.arrangement,
        snapshot.cells,
        snapshot.shown_layer,
        node,
        drawn,
        around,
        boxes.get("matrix"),
    )


def _window(
    arrangement: Arrangement,
    cells: tuple[Cells, ...],
    layer: int,
    node: int | None,
    overview: tuple[Array, Array],
    around: tuple[tuple[int, bytes], ...],
    matrix_box: Box | None,
) -> Window:
    drawn, between = overview
    sent = {k: np.frombuffer(found, np.intp) for k, found in around}
    sent[layer] = np.union1d(between, sent.get(layer, between))
    nodes = [drawn, np.array([] if node is None else [node], int)]
    nodes += [
        ends[chosen] for k, chosen in sent.items() for ends in (cells[k].source, cells[k].target)
    ]
    if matrix_box and matrix_box[1] - matrix_box[0] <= BLOCKS:  # its cells have names
        nodes += [arrangement.order[int(low) : int(low) + BLOCKS + 1] for low in matrix_box[::2]]
    kept = np.unique(np.concatenate(nodes))
    about = {
        "shown": np.isin(kept, drawn).astype(np.uint8),
        "sampled": len(drawn) == OVERVIEW_NODES,
        "edgesLeftOut": len(between) == 0,
        "detail": node,
        "detailLayer": layer,
        "listeners": None if node is None else len(cells[layer].column(node)),
    }
    return Window(kept, sent, about)


def poolings(
    arrangement: Arrangement, cells: tuple[Cells, ...], box: Box | None
) -> tuple["Pooling", ...]:
    n = cells[0].n
    distinct = {k: Pooling.of(k, arrangement.rank, box or (0, n, 0, n)) for k in set(cells)}
    return tuple(distinct[layer] for layer in cells)


def fits_whole(cells: tuple[Cells, ...]) -> bool:
    return cells[0].n <= WHOLE_NODES and max(map(len, cells)) <= WHOLE_CELLS


def overview(positions: Array, cells: Cells, box: Box) -> tuple[Array, Array]:
    """The nodes in the box, and the cells between them; if too many, a sample with no cells."""
    x, y = positions.T
    inside = (x >= box[0]) & (x <= box[1]) & (y >= box[2]) & (y <= box[3])
    nodes = np.flatnonzero(inside)
    if len(nodes) > OVERVIEW_NODES:
        # A node's random number is always the same, so the sample holds still as the box moves.
        lot = np.random.default_rng(0).random(len(x))[nodes]
        return nodes[np.argpartition(lot, OVERVIEW_NODES)[:OVERVIEW_NODES]], nodes[:0]
    between = np.flatnonzero(inside[cells.source] & inside[cells.target])
    return nodes, between if len(between) <= OVERVIEW_CELLS else between[:0]


def _strongest(among: Array, alpha: Array, count: int) -> Array:
    return among[np.argsort(-alpha[among], kind="stable")[:count]]


def neighbourhood(cells: Cells, alpha: Array, node: int) -> Array:
    """The strongest cells of the node's row and column."""
    lines = cells.row(node), cells.column(node)
    return np.union1d(*(_strongest(line, alpha, LISTED) for line in lines))


def outer_hop(
    cells: Cells, alpha: Array, node: int, adjacent: Cells, adjacent_alpha: Array, heard: bool
) -> Array:
    """The strongest cells of the node's chief neighbours, as places in the `adjacent` layer.

    These are their rows in the layer before, or with `heard` their columns in the layer after.
    `adjacent_alpha` is the mean of that layer's heads.
    """
    line, ends = (Cells.column, cells.target) if heard else (Cells.row, cells.source)
    first = line(cells, node)
    chief = ends[_strongest(first, alpha, FIRST_HOP + 1)]  # one may be the node itself
    beyond = [_strongest(line(adjacent, j), adjacent_alpha, SECOND_HOP) for j in chief]
    return np.unique(np.concatenate([first[:0], *beyond]))


@dataclass(frozen=True, eq=False)
class Pooling:
    """The occupied square blocks of part of the matrix."""

    span: int  # cells along a block's side
    row: Array
    column: Array
    _members: Array
    _first: Array

    @classmethod
    def of(cls, cells: Cells, rank: Array, box: Box) -> "Pooling":
        span = max(1, int(np.ceil(max(box[1] - box[0], box[3] - box[2]) / BLOCKS)))
        left, top, side = int(box[0]) // span, int(box[2]) // span, BLOCKS + 2
        column, row = (rank // span - left)[cells.source], (rank // span - top)[cells.target]
        members = np.flatnonzero((column >= 0) & (column < side) & (row >= 0) & (row < side))
        block = (row[members] * side + column[members]).astype(np.uint16)  # sorts by radix
        order = np.argsort(block, kind="stable")
        sizes = np.bincount(block)
        row, column = np.divmod(np.flatnonzero(sizes), side)
        first = (np.cumsum(sizes) - sizes)[sizes > 0]
        return cls(span, (row + top) * span, (column + left) * span, members[order], first)

    def largest(self, alpha: Array) -> Array:
        """The largest α in each block."""
        return np.maximum.reduceat(alpha.take(self._members, mode="wrap"), self._first)
