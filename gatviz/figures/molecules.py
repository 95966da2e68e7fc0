"""Attention on a molecule, as pale bands and discs under its skeletal formula."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.figures import edges, focus
from gatviz.figures.nodes import Look
from gatviz.figures.scales import Scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet
from gatviz.figures.skeleton import draw_skeleton, has_letter

BAND, JOINT, LETTERED_JOINT, DISC = 0.95, 1.15, 1.75, 2.3  # in node radii


def draw_molecule(sheet: Sheet, shown: Selection, scale: Scale, look: Look, z: Array) -> None:
    if look.scale is not None and look.values is not None:
        pale = look.scale.under_ink(sheet.paper)
        sheet.dots(z, DISC, zorder=3.5, **pale.paint(look.values))
        sheet.key.scales.append(pale)
    if shown.focused is not None:
        focus.draw_focus(sheet, shown, scale, None, z)
    elif shown.readout_alpha is None:
        pale = scale.under_ink(sheet.paper)
        edges.draw_halves(sheet, shown, pale, z, BAND)
        if look.scale is None:
            _draw_joints(sheet, shown, pale, z)
    draw_skeleton(sheet, shown.graph, z)


def _draw_joints(sheet: Sheet, shown: Selection, scale: Scale, z: Array) -> None:
    """A disc covers the corner where bands meet. It shows the atom's α on itself, if it has one."""
    cells, values = shown.weights.cells, shown.values(shown.weights)
    loops = np.flatnonzero(cells.source == cells.target)
    size = np.where(has_letter(shown.graph), LETTERED_JOINT, JOINT)
    sheet.dots(z, size + 0.12, fc=sheet.paper, zorder=3.4)
    atoms = cells.source[loops]
    sheet.dots(z[atoms], size[atoms], zorder=3.5, **scale.paint(values[loops]))
    if len(loops):
        sheet.key.add("an atom's α on itself", marker="o", color=scale.cmap(0.5))
