"""One node's attention: in the whole graph, or with its neighbourhood drawn around it."""

from dataclasses import replace

import numpy as np

from gatviz.core.arrays import Array, strongest
from gatviz.figures import edges, marks
from gatviz.figures.marks import FIRST_HOP, SECOND_HOP, SECOND_HOP_EACH, WORDS
from gatviz.figures.nodes import DETAILED_NODES, Look, draw_nodes, name_nodes
from gatviz.figures.scales import Scale
from gatviz.figures.selection import Selection, Weights
from gatviz.figures.sheet import Sheet

MOST_LINKS = 200
CROWDED_NAMES = 6  # in a large graph, neighbours lie too close for more
NUMBERED_LINKS = 12
OUTER_RING, OUTER_SIZE = 1.75, 0.62  # beside the inner ring's radius, and its nodes' size


def _line(shown: Selection, weights: Weights, node: int) -> tuple[Array, Array]:
    """The other ends of the node's row, or for `heard` its column, and their values."""
    cells, values = weights.cells, shown.values(weights)
    line = cells.column(node) if shown.heard else cells.row(node)
    line = strongest(values, line, len(line))
    ends = (cells.target if shown.heard else cells.source)[line]
    first = np.sort(np.unique(ends, return_index=True)[1])  # of two relations, the stronger
    return ends[first], values[line[first]]


def _neighbours(sheet: Sheet, shown: Selection, most: int) -> tuple[Array, Array, Array]:
    """The strongest neighbours, their values, and the value of the self-loop if there is one."""
    assert shown.focused is not None
    nodes, values = _line(shown, shown.weights, shown.focused)
    other = nodes != shown.focused
    name = shown.focus_name
    edges.note_repeats(sheet, shown.weights.cells)
    taker, giver = ("each node", name) if shown.heard else (name, "each node")
    sheet.key.notes.append(f"Arrows: what {taker} takes from {giver}.")
    if other.sum() > most:
        sheet.key.notes.append(f"The {most} strongest of {other.sum():,} are drawn.")
    return nodes[other][:most], values[other][:most], values[~other]


def _links(
    sheet: Sheet,
    shown: Selection,
    scale: Scale,
    paths: Array,
    values: Array,
    dotted: Array,
    size: float,
    stop: float,
) -> None:
    """`paths` lead towards the focused node, strongest first."""
    paths = paths[::-1, ::-1] if shown.heard else paths[::-1]
    values, dotted = values[::-1], dotted[::-1]
    width = size * (0.08 + 1.4 * scale.width(values))
    width[dotted] /= 2
    edges.draw_arrows(sheet, paths, width, scale.paint(values), stop, dotted)


def _is_beyond(shown: Selection, weights: Weights, nodes: Array, ends: Array) -> Array:
    return ~shown.graph.joins(nodes, ends) if weights.dense else np.zeros(len(nodes), bool)


def _centre(
    sheet: Sheet, shown: Selection, scale: Scale, z: Array, own: Array, size: float
) -> float:
    """Draw the self-loop, and return the radius that the focused node then takes up."""
    sheet.key.scales.insert(0, replace(scale, sets_width=True))
    if not len(own):
        return 1.1 * size
    colour = scale.cmap(scale.strength(own))
    sheet.key.add(WORDS["loop"], marker="o", mfc="none", mew=1.4, markersize=7, color=colour[0])
    return float(edges.draw_loops(sheet, z, size, size * scale.width(own) * 0.7 + 0.05, colour)[0])


def draw_focus(sheet: Sheet, shown: Selection, scale: Scale, look: Look | None, z: Array) -> None:
    """Over a graph that is already drawn. With no `look`, its nodes are left as they are."""
    nodes, values, own = _neighbours(sheet, shown, MOST_LINKS)
    everyone = np.append(np.array([shown.focused]), nodes)
    centre = z[everyone[:1]]
    reach = _centre(sheet, shown, scale, centre, own, 1)
    if len(nodes):
        obstacles = z[everyone[: marks.NAMED_LINKS + 1]]
        paths = edges.clear_arcs(z[nodes], centre.repeat(len(nodes)), obstacles, 1.3 * sheet.radius)
        beyond = _is_beyond(shown, shown.weights, nodes, everyone[:1])
        _links(sheet, shown, scale, paths, values, beyond, 1, 1.05 if shown.heard else reach + 0.1)
    if look is not None:
        draw_nodes(sheet, shown, look, everyone, z[everyone])
        if shown.names is not False:
            most = marks.NAMED_LINKS if len(z) <= DETAILED_NODES else CROWDED_NAMES
            named = everyone[: 1 + most]
            name_nodes(sheet, shown, named, z[named], np.where(named == shown.focused, reach, 1))


def draw_near(sheet: Sheet, shown: Selection, scale: Scale, look: Look) -> None:
    """The focused node in the middle, its neighbours in a ring, and theirs in a wider one."""
    ring, values, own = _neighbours(sheet, shown, FIRST_HOP)
    rank = shown.order.argsort()
    turn = rank[ring].argsort().argsort() / max(len(ring), 1)
    z = np.append(0, _on_ring(turn))
    nodes = np.append(np.array([shown.focused]), ring)
    parents, outer, outer_values, outer_turn = _second_hop(sheet, shown, nodes, turn, rank)
    extent = OUTER_RING if len(outer) else 1.15
    sheet.frame(extent * np.array([-1 - 1j, 1 + 1j]), min(0.1, 2 / len(nodes)), 1, largest=9)

    size = 1.3
    reach = _centre(sheet, shown, scale, z[:1], own, size)
    paths = edges.arcs(z[1:], np.zeros(len(ring)))
    beyond = _is_beyond(shown, shown.weights, ring, nodes[:1])
    _links(sheet, shown, scale, paths, values, beyond, 1, 1.05 if shown.heard else reach + 0.1)
    if len(ring) <= NUMBERED_LINKS:
        for place, value in zip(0.62 * z[1:], values, strict=True):
            sheet.label(place, f"{value:.2f}")
    if shown.outer_weights is not None and len(outer):
        far = OUTER_RING * _on_ring(outer_turn)
        beyond = _is_beyond(shown, shown.outer_weights, outer, nodes[parents])
        stop = 0.7 if shown.heard else 1.1
        _links(sheet, shown, scale, edges.arcs(far, z[parents]), outer_values, beyond, 0.55, stop)
        draw_nodes(sheet, shown, look, outer, far, OUTER_SIZE)
        if shown.names:
            name_nodes(sheet, shown, outer, far, OUTER_SIZE)
    draw_nodes(sheet, shown, look, nodes, z, np.where(z == 0, size, 1))
    if shown.names is not False:
        name_nodes(sheet, shown, nodes, z, np.where(z == 0, reach, 1))


def _on_ring(turn: Array) -> Array:
    """Clockwise from the top."""
    return 1j * np.exp(-2j * np.pi * turn)


def _second_hop(
    sheet: Sheet, shown: Selection, inner: Array, turn: Array, rank: Array
) -> tuple[Array, Array, Array, Array]:
    """Each outer node's parent (a place in `inner`), number, value and turn.

    A node that several neighbours link to appears once, beside the strongest of them.
    """
    rows: list[tuple[int, int, float, float]] = []
    if shown.outer_weights is not None and len(turn):
        each = min(SECOND_HOP // len(turn), SECOND_HOP_EACH)
        placed, pruned = list(inner), False
        for parent in range(1, len(inner)):
            nodes, values = _line(shown, shown.outer_weights, inner[parent])
            new = np.flatnonzero(~np.isin(nodes, placed))
            kept, pruned = new[:each], pruned or len(new) > each
            kept = kept[rank[nodes[kept]].argsort()]
            spread = (np.arange(len(kept)) - (len(kept) - 1) / 2) / max(len(turn) * each, 30)
            turns = turn[parent - 1] + spread
            rows += zip([parent] * len(kept), nodes[kept], values[kept], turns, strict=True)
            placed += list(nodes[kept])
        if rows:
            which = "next" if shown.heard else "previous"
            links = "strongest links" if pruned else "links"
            sheet.key.notes.append(f"Outer ring: the {which} layer's {links}, heads averaged.")
    table = np.array(rows).reshape(-1, 4).T
    return table[0].astype(int), table[1].astype(int), table[2], table[3]
