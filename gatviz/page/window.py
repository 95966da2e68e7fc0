"""The part of a large graph that a browser is sent: it follows the screen, not the graph's size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gatviz.core.arrays import Array, strongest
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.figures.marks import FIRST_HOP, SECOND_HOP_EACH
from gatviz.layout.arrangement import Arrangement
from gatviz.layout.pooling import BLOCKS, Box
from gatviz.page.constants import MOST_NODES
from gatviz.page.why import lit_nodes
from gatviz.state.snapshot import Snapshot

WHOLE_CELLS = 40_000  # a graph within this and MOST_NODES is sent whole
OVERVIEW_CELLS = 20_000
LISTED = 500  # neighbours of the focused node, in each direction
EVERYWHERE: Box = (0, 1, 0, 1)


@dataclass(frozen=True, eq=False)
class Window:
    """The nodes and cells that a browser is sent. None stands for all of them."""

    nodes: Array | None = None
    cells: dict[int, Array] | None = None  # by layer
    drawn: Array | None = None  # those nodes that the graph shows; none, for a density image
    box: Box = EVERYWHERE
    about: dict[str, Any] = field(default_factory=dict)  # what else the scripts need to know

    def of_layer(self, layer: int) -> Array | slice:
        return slice(None) if self.cells is None else self.cells.get(layer, slice(0))


EVERYTHING = Window()


def fits_whole(cells: tuple[Cells, ...]) -> bool:
    return cells[0].n <= MOST_NODES and max(map(len, cells)) <= WHOLE_CELLS


def of(snapshot: Snapshot, boxes: Mapping[str, Box] | None) -> Window:
    """With no boxes, as for an offline file, everything is sent."""
    if boxes is None or fits_whole(snapshot.cells):
        return EVERYTHING
    memo, layer, node = snapshot.memo, snapshot.shown_layer, snapshot.node
    box = boxes.get("graph", EVERYWHERE)
    own_edges = snapshot.graph if snapshot.layers[layer].dense else None
    overview = memo(_overview, snapshot.arrangement, snapshot.shown_cells, box, own_edges)
    # Bytes compare by value, and most slider moves keep the same neighbours.
    around = tuple((k, cells.tobytes()) for k, cells in _around(snapshot).items())
    listeners = None if node is None else len(memo(snapshot.shown_cells.column, node))
    fixed = snapshot.arrangement, snapshot.cells, layer, node, listeners
    lit = lit_nodes(snapshot).tobytes()
    return memo(_window, *fixed, overview, around, lit, box, boxes.get("matrix"))


def _overview(
    arrangement: Arrangement, cells: Cells, box: Box, own_edges: Graph | None
) -> tuple[Array, Array]:
    """The nodes in the box, and the cells between them. Where those are too many, none."""
    x, y = arrangement.positions.T
    inside = (x >= box[0]) & (x <= box[1]) & (y >= box[2]) & (y <= box[3])
    nodes = np.flatnonzero(inside)
    if len(nodes) > MOST_NODES:
        return nodes[:0], nodes[:0]
    within = inside[cells.source] & inside[cells.target]
    if own_edges is not None:
        within &= own_edges.joins(cells.source, cells.target) | (cells.source == cells.target)
    between = np.flatnonzero(within)
    return nodes, between if len(between) <= OVERVIEW_CELLS else between[:0]


def _around(snapshot: Snapshot) -> dict[int, Array]:
    """By layer: the focused node's strongest cells, and those of its chief neighbours."""
    cells, alpha, node = snapshot.shown_cells, snapshot.shown_alpha, snapshot.node
    if node is None:
        return {}
    row = strongest(alpha, cells.row(node), LISTED)
    column = strongest(alpha, snapshot.memo(cells.column, node), LISTED)
    found = {snapshot.shown_layer: np.union1d(row, column)}
    if (k := snapshot.outer_layer) is not None:
        adjacent, heard = snapshot.cells[k], snapshot.settings.heard
        chief = (cells.target[column] if heard else cells.source[row])[: FIRST_HOP + 1]
        ends = adjacent.source if heard else adjacent.target
        theirs = np.flatnonzero(np.isin(ends, chief, kind="table"))
        mean = snapshot.alphas[k][:, theirs].mean(axis=0)
        lines = (np.flatnonzero(ends[theirs] == j) for j in chief)
        kept = [theirs[strongest(mean, line, SECOND_HOP_EACH)] for line in lines]
        found[k] = np.unique(np.concatenate([theirs[:0], *kept]))
    return found


def _window(
    arrangement: Arrangement,
    cells: tuple[Cells, ...],
    layer: int,
    node: int | None,
    listeners: int | None,
    overview: tuple[Array, Array],
    around: tuple[tuple[int, bytes], ...],
    lit: bytes,
    box: Box,
    matrix_box: Box | None,
) -> Window:
    drawn, between = overview
    sent = {k: np.frombuffer(found, np.intp) for k, found in around}
    sent[layer] = np.union1d(between, sent.get(layer, between))
    nodes = [drawn, np.array([] if node is None else [node], int), np.frombuffer(lit, np.intp)]
    for k, chosen in sent.items():
        nodes += [cells[k].source[chosen], cells[k].target[chosen]]
    if matrix_box and matrix_box[1] - matrix_box[0] <= BLOCKS:  # its cells have names
        nodes += [arrangement.order[int(low) : int(low) + BLOCKS + 1] for low in matrix_box[::2]]
    about = {
        "edgesLeftOut": len(between) == 0,
        "detail": node,
        "detailLayer": layer,
        "listeners": listeners,
    }
    return Window(np.unique(np.concatenate(nodes)), sent, drawn, box, about)
