"""A molecule's skeletal formula, drawn in ink over the colours that show attention."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.figures import colours
from gatviz.figures.sheet import Sheet
from gatviz.layout.links import undirected
from gatviz.layout.molecule import smallest_rings

BOND_LENGTH = 3.2  # in node radii, as are the next four
BOND_WIDTH = 0.1
LINE_GAP = 0.55  # between the lines of a double bond
LETTER_ROOM = 0.72  # a bond stops this far from a letter
LETTER_SIZE = 1.2
AROMATIC = 1.5


def atom_radius(graph: Graph, z: Array) -> float:
    lengths = abs(np.subtract(*z[graph.edge_index]))
    return float(np.median(lengths[lengths > 0]) if lengths.any() else 1) / BOND_LENGTH


def has_letter(graph: Graph) -> Array:
    """Carbon is a bare corner, unless it has no bond to show where it is."""
    alone = ~np.isin(np.arange(graph.n), graph.edge_index)
    return ((np.array(graph.names) != "C") | alone) & graph.has_names


def draw_skeleton(sheet: Sheet, graph: Graph, z: Array) -> None:
    """An aromatic bond has a dashed line on the inside of its ring."""
    assert graph.bonds is not None
    rings = smallest_rings(undirected(graph.edge_index, graph.n))
    lettered, radius = has_letter(graph), sheet.radius
    pairs, first = np.unique(np.sort(graph.edge_index.T), axis=0, return_index=True)
    solid: list[Array] = []
    dashed: list[Array] = []
    for (a, b), order in zip(pairs, graph.bonds[first], strict=True):
        if order == 0:  # an edge of the graph that is no bond
            continue
        along = np.sign(z[b] - z[a]) * radius
        inwards = np.array([along, -along])
        ends, side = z[[a, b]] + LETTER_ROOM * lettered[[a, b]] * inwards, 1j * along * LINE_GAP
        if order == AROMATIC or (order == 2 and (a, b) in rings):
            centre = z[rings.get((a, b), [a])].mean()
            side *= np.copysign(1, ((centre - z[a]) * side.conjugate()).real)
            solid.append(ends)
            inner = ends + side + 0.35 * ~lettered[[a, b]] * inwards
            (dashed if order == AROMATIC else solid).append(inner)
        else:
            count = int(order) if order in (2, 3) else 1
            solid += [ends + side * (k - (count - 1) / 2) for k in range(count)]
    if solid:
        sheet.reserve(np.array(solid) @ np.linspace((0, 1), (1, 0), 12).T)
    ink = {"color": sheet.ink, "zorder": 6}
    sheet.lines(np.array(solid), BOND_WIDTH, capstyle="round", **ink)
    sheet.lines(np.array(dashed), 0.8 * BOND_WIDTH, linestyles=[(0, (3, 2))], **ink)
    sheet.dots(z[lettered], 1.85 * LETTER_ROOM, fc=sheet.paper, zorder=6)
    for atom in np.flatnonzero(lettered):
        symbol = graph.names[atom]
        colour = colours.element_colour(symbol.rstrip("+-−0123456789"), sheet.theme)
        sheet.letter(z[atom], symbol, LETTER_SIZE / max(len(symbol), 1) ** 0.3, colour)
