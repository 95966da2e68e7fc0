"""Attention on a molecule, as pale bands and discs under its skeletal formula."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.figures import edges, focus
from gatviz.figures.bonds import has_letter
from gatviz.figures.nodes import Look
from gatviz.figures.scales import Scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet
from gatviz.figures.skeleton import draw_skeleton

BAND, LOOP, LETTERED_LOOP, DISC = 0.95, 1.3, 1.8, 2.3  # in node radii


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
