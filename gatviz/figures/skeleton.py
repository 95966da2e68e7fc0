"""A molecule's skeletal formula, drawn in ink over the colours that show attention."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.figures import colours
from gatviz.figures.bonds import LETTER_ROOM, skeleton
from gatviz.figures.sheet import Sheet

BOND_WIDTH, LETTER_SIZE = 0.1, 1.2  # in node radii
# Points all over a letter, in node radii, which keep labels off it.
LETTER_COVERS = LETTER_ROOM * np.add.outer(np.linspace(-1, 1, 5), np.linspace(-1j, 1j, 5)).ravel()


def draw_skeleton(sheet: Sheet, graph: Graph, z: Array) -> None:
    solid, dashed, lettered = skeleton(graph, z, sheet.radius)
    if solid:
        sheet.reserve(np.array(solid) @ np.linspace((0, 1), (1, 0), 12).T)
    ink = {"color": sheet.ink, "zorder": 6}
    sheet.lines(np.array(solid), BOND_WIDTH, capstyle="round", **ink)
    sheet.lines(np.array(dashed), 0.8 * BOND_WIDTH, linestyles=[(0, (3, 2))], **ink)
    sheet.dots(z[lettered], 1.85 * LETTER_ROOM, fc=sheet.paper, zorder=6)
    sheet.reserve(z[lettered, None] + sheet.radius * LETTER_COVERS)
    for atom in np.flatnonzero(lettered):
        symbol = graph.names[atom]
        colour = colours.element_colour(symbol, sheet.theme)
        sheet.letter(z[atom], symbol, LETTER_SIZE / max(len(symbol), 1) ** 0.3, colour)
