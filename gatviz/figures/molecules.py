"""Attention on a molecule, as pale bands and discs under its skeletal formula."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.figures import colours, edges, focus
from gatviz.figures.bonds import LETTER_ROOM, has_letter, skeleton
from gatviz.figures.nodes import Look
from gatviz.figures.scales import Scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet

BAND, LOOP, LETTERED_LOOP, DISC = 0.95, 1.3, 1.8, 2.3  # in node radii
BOND_WIDTH, LETTER_SIZE = 0.1, 1.2  # in node radii
# Points all over a letter, in node radii, which keep labels off it.
LETTER_COVERS = LETTER_ROOM * np.add.outer(np.linspace(-1, 1, 5), np.linspace(-1j, 1j, 5)).ravel()


def draw_molecule(sheet: Sheet, shown: Selection, scale: Scale, look: Look, z: Array) -> None:
    if look.scale is not None and look.values is not None:
        pale = look.scale.under_ink(sheet.theme)
        sheet.dots(z, DISC, zorder=3.5, **pale.paint(look.values))
        sheet.key.scales.append(pale)
    if shown.focused is not None:
        focus.draw_focus(sheet, shown, scale, None, z)
    elif shown.readout_alpha is None:
        pale = scale.under_ink(sheet.theme)
        edges.draw_halves(sheet, shown, pale, z, BAND)
        if look.scale is None:
            _draw_loops(sheet, shown, pale, z)
    draw_skeleton(sheet, shown.graph, z)


def _draw_loops(sheet: Sheet, shown: Selection, scale: Scale, z: Array) -> None:
    """A disc on each atom that attends to itself."""
    cells, values = shown.weights.cells, shown.values(shown.weights)
    loops = np.flatnonzero(cells.source == cells.target)
    atoms = cells.source[loops]
    size = np.where(has_letter(shown.graph)[atoms], LETTERED_LOOP, LOOP)
    sheet.dots(z[atoms], size, width=0.06, ec=sheet.paper, zorder=3.5, **scale.paint(values[loops]))
    if len(loops):
        sheet.key.add("an atom's α on itself", marker="o", color=scale.cmap(0.5))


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
