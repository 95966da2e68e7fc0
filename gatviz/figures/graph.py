"""`gatviz.plot_graph`."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gatviz.analysis.explanation import Explanation
from gatviz.core.errors import InputError
from gatviz.core.trace import Trace
from gatviz.figures import edges, focus, marks, whole
from gatviz.figures.bonds import is_molecule
from gatviz.figures.explained import draw_explanation, selection_of
from gatviz.figures.molecules import draw_molecule
from gatviz.figures.nodes import draw_nodes, look_of, name_nodes, shaded
from gatviz.figures.scales import attention_scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet


def plot_graph(
    trace: Trace | Explanation,
    layer: int = 0,
    head: int | str = "mean",
    focus: int | str | None = None,
    member: int = 0,
    scale: str = "alpha",
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw a graph with attention on its edges, or an explanation with flow and effect.

    layer, head  Counted from 0. "mean" averages the heads.
    focus        A node's position or id. Only its attention is drawn.
    member       Which graph of a batch.
    scale        "alpha", or "relative" for α × degree, where 1 is a plain mean.
    ax           Where to draw. By default, a new figure that is one column wide.

    The other options are given by name:

    cmap, vmin, vmax  The colours for attention, and the ends of its scale.
    heard        Draw what others take from the focused node, not what it takes from them.
    near         Draw the focused node's neighbourhood in rings around it.
    colour       What colours the nodes: "class", "error", "entropy" or "received".
    relation     One relation of a typed graph: its name, triple or position.
    readout      Draw this readout's attention on the nodes, in place of a layer's.
    springs      Lay the graph out even if it has positions of its own.
    arrangement  Positions and matrix order that were worked out before.
    names        Whether to name the nodes. By default, only a few are named.
    legend       Whether to add the key. By default, the panels of a grid share one.
    """
    sheet = Sheet(ax)
    if isinstance(trace, Explanation):
        shown = selection_of(trace, (layer, head, focus, scale), options)
        draw_explanation(sheet, shown, trace)
    else:
        shown = Selection(trace, layer, head, focus, member, scale, **options)
        _draw_trace(sheet, shown)
    whole.note_outcome(sheet, shown, shown.focused if isinstance(trace, Explanation) else None)
    return sheet.close(shown.legend)


def _draw_trace(sheet: Sheet, shown: Selection) -> None:
    molecule = is_molecule(shown.graph) and not shown.near
    is_readout, focused = shown.readout_alpha is not None, shown.focused is not None
    if is_readout and (focused or shown.colour != "class"):
        raise InputError("A readout colours every node, so it goes with neither focus nor colour")
    scale = attention_scale(shown, sheet.theme, sheet.in_grid)
    if is_readout:
        look = shaded(shown.readout_values(shown.head), scale)
    else:
        shown.values(shown.weights)  # checks the layer, head and relation
        look = look_of(shown, sheet.theme)
    sheet.open()
    if shown.near:
        focus.draw_near(sheet, shown, scale, look)
        return
    named = shown.graph.n <= marks.NAMED_NODES if shown.names is None else shown.names
    z, size = whole.place(sheet, shown, named or (focused and shown.names is None), focused)
    if molecule:
        draw_molecule(sheet, shown, scale, look, z)
    elif focused:
        whole.draw_backdrop(sheet, shown, look, z, size)
        focus.draw_focus(sheet, shown, scale, look, z)
    elif shown.graph.n > whole.MOST_NODES and look.labels is not None:
        whole.draw_density(sheet, shown, z)
        sheet.key.notes.append("Too many to show attention, except for a focused node.")
    else:
        edges.draw_structure(sheet, shown.graph, z)
        if not is_readout:
            edges.draw_halves(sheet, shown, scale, z)
        draw_nodes(sheet, shown, look, np.arange(len(z)), z)
        if named:
            name_nodes(sheet, shown, np.arange(len(z)), z)
