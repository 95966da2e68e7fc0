"""Edges: halves for a whole graph, and arrows and loops for a few that matter."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from scipy import sparse

from gatviz.core.arrays import Array, strongest
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.figures import marks
from gatviz.figures.scales import Scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet
from gatviz.layout.adjacency import undirected
from gatviz.layout.points import coordinates

MOST_EDGES = 40_000
HALF = 0.503  # a little overlap hides the seam between two halves
MOST_TIPS = 3_000
CROWD = 12_000  # more lines than this are translucent, or they would merge into a blot
ALONG = np.linspace(0, 1, 17)
BENDS = np.array([0, 0.15, -0.15, 0.3, -0.3, 0.5, -0.5])
DOTTED = (0, marks.BEYOND_DASHES)


def note_repeats(sheet: Sheet, cells: Cells) -> None:
    pairs = cells.source * cells.n + cells.target
    if cells.relation is not None and len(np.unique(pairs)) < len(pairs):
        sheet.key.notes.append("Where relations join the same two nodes, the strongest shows.")


def _opacity(lines: int) -> float:
    return float(np.clip(CROWD / max(lines, 1), 0.15, 1))


def draw_structure(sheet: Sheet, graph: Graph, z: Array, opacity: float = 1) -> None:
    """A hairline for each edge, so that one with α near 0 still differs from none."""
    ends = np.transpose(sparse.triu(undirected(graph.edge_index, graph.n)).coords)
    if len(ends) <= MOST_EDGES:
        sheet.lines(z[ends], 0.04, color=sheet.faint, alpha=opacity * _opacity(len(ends)), zorder=1)


def draw_halves(
    sheet: Sheet, shown: Selection, scale: Scale, z: Array, band: float | None = None
) -> None:
    """A node's half of an edge shows what the other end takes from it. A `band` is one width."""
    weights = shown.weights
    source, target, values = weights.cells.source, weights.cells.target, shown.values(weights)
    on_edge = shown.graph.joins(source, target) if weights.dense else source != target
    drawn = strongest(values, np.flatnonzero(on_edge), MOST_EDGES)[::-1]
    if len(drawn) < on_edge.sum():
        sheet.key.notes.append(f"The {len(drawn):,} strongest of {on_edge.sum():,} weights.")
    source, target, values = source[drawn], target[drawn], values[drawn]
    halves = np.column_stack([z[source], z[source] + HALF * (z[target] - z[source])])
    width, style = marks.CALM * scale.width(values), {"zorder": 3, "alpha": _opacity(len(drawn))}
    sheet.lines(halves, band or width, capstyle="butt", **style, **scale.paint(values))
    if band is not None:  # a round end at the atom fills the corner between two bands
        ends = halves[:, :1] + np.diff(halves) * (0, 0.01)
        sheet.lines(ends, band, capstyle="round", zorder=2.9, **scale.paint(values))
    elif 0 < len(drawn) < MOST_TIPS:
        other_half = sparse.csr_array((width, (source, target)), (len(z), len(z)))[target, source]
        wider = width > marks.TIP_FROM * other_half
        _draw_tips(sheet, halves[wider], width[wider], scale.paint(values[wider]))
        sheet.reserve(halves[:, :1] + np.diff(halves) * ALONG[:: 1 + len(drawn) // 100])
    label = f"{scale.label}\n{marks.WORDS['key_halves' if band is None else 'bands']}"
    sheet.key.scales.insert(0, replace(scale, label=label, sets_width=band is None))
    note_repeats(sheet, weights.cells)
    if weights.dense:
        beyond = ~on_edge & (weights.cells.source != weights.cells.target)
        _draw_beyond(sheet, shown, scale, z, np.flatnonzero(beyond))


def _draw_tips(sheet: Sheet, halves: Array, width: Array, paint: dict[str, Any]) -> None:
    """The wider half of an edge tapers to a point, which faces the node that attends."""
    middle, half = halves[:, 1], np.diff(halves)[:, 0]
    across = np.sign(half) * width * sheet.radius
    base = middle - 0.1 * across  # a little overlap hides the seam
    tip = middle + np.sign(half) * np.minimum(0.45 * abs(half), 5 * abs(across))
    corners: Any = coordinates(np.column_stack([base + 0.5j * across, tip, base - 0.5j * across]))
    sheet.add(PolyCollection(corners, zorder=3, **paint), len(corners))


def _draw_beyond(sheet: Sheet, shown: Selection, scale: Scale, z: Array, beyond: Array) -> None:
    """The strongest attention between nodes that no edge joins."""
    cells, values = shown.weights.cells, shown.values(shown.weights)
    kept = strongest(values, beyond, min(marks.BEYOND_PER_NODE * len(z), marks.MOST_BEYOND))[::-1]
    if len(kept):
        paths = arcs(z[cells.source[kept]], z[cells.target[kept]], marks.BEYOND_BEND)
        width = 0.04 + scale.width(values[kept]) / 4
        draw_arrows(sheet, paths, width, scale.paint(values[kept]), dotted=True)
    if len(kept) < len(beyond):
        sheet.key.notes.append(f"Dotted: the {len(kept)} strongest of {len(beyond):,} weights.")


def arcs(start: Array, end: Array, bend: Any = 0.0) -> Array:
    """(arcs, points): a parabola from each start to its end, bowed to the left by `bend`."""
    chord, bend = (end - start)[..., None], np.asarray(bend)[..., None]
    return start[..., None] + chord * (ALONG + 2j * bend * ALONG * (1 - ALONG))


def clear_arcs(start: Array, end: Array, nodes: Array, clearance: float) -> Array:
    """Arcs that bend no more than it takes to pass the other nodes."""
    tries = arcs(start[:, None], end[:, None], BENDS)
    others = (nodes != start[:, None]) & (nodes != end[:, None])
    gaps = np.where(others[:, None, None], abs(tries[..., None] - nodes), np.inf).min(axis=(2, 3))
    return tries[np.arange(len(start)), np.minimum(gaps, clearance).argmax(axis=1)]


def draw_arrows(
    sheet: Sheet,
    paths: Array,
    width: Array,
    paint: dict[str, Any],
    stop: Any = 1.05,
    dotted: Any = False,
    barred: Any = False,
) -> None:
    """Arrows that end `stop` radii short of their node. A barred one ends in ⊣."""
    if not len(paths):
        return
    radius, barred = sheet.radius, np.broadcast_to(barred, len(paths))
    length = np.abs(np.diff(paths)).sum(axis=1) + 1e-12 * radius
    head = np.where(barred, 0.16 + 0.15 * width, 0.45 + 0.9 * width) * radius
    tip_at = np.clip(1 - stop * radius / length, 0.5, 1)
    base_at = np.maximum(tip_at - head / length, 0.25)
    shaft = _along(paths, (base_at + 0.03 * radius / length)[:, None] * ALONG)
    tip, base = _along(paths, np.column_stack([tip_at, base_at])).T
    wing = 1j * np.sign(tip - base) * (np.where(barred, 0.36, 0.17) + 0.8 * width) * radius
    corners = np.column_stack([base + wing, tip + wing * barred, tip - wing * barred, base - wing])
    dashes = [DOTTED if each else "solid" for each in np.broadcast_to(dotted, len(paths))]
    sheet.lines(shaft, width, capstyle="butt", linestyles=dashes, zorder=4, **paint)
    outlines: Any = coordinates(corners)
    sheet.add(PolyCollection(outlines, zorder=4, **paint), len(paths))
    flank = 0.5j * np.sign(tip - shaft[:, 0]) * width * radius
    sheet.reserve(np.stack([shaft + flank[:, None], shaft - flank[:, None]]))
    sheet.reserve(corners)
    if np.any(dotted):
        sheet.key.add(marks.WORDS["beyond"], linestyle=DOTTED)


def _along(paths: Array, shares: Array) -> Array:
    """The points at these shares of the way along each path."""
    return np.array([np.interp(at, ALONG, path) for at, path in zip(shares, paths, strict=True)])


def draw_loops(sheet: Sheet, z: Array, size: Any, width: Array, colours: Array) -> Array:
    """A ring around a node is its edge to itself. Returns each ring's outer radius."""
    inner = 1.2 * np.asarray(size)
    sheet.dots(z, 2 * inner + width, width=width, fc=sheet.paper, ec=colours, zorder=4.5)
    return inner + width
