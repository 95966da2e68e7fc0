"""An explanation: each edge is as wide as its flow, and coloured by its measured effect."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.path import Path

from gatviz.analysis.explanation import Explanation
from gatviz.core.arrays import Array, strongest
from gatviz.core.errors import InputError
from gatviz.figures import colours, edges, lettering, marks, whole
from gatviz.figures.bonds import is_molecule
from gatviz.figures.marks import WORDS
from gatviz.figures.molecules import draw_skeleton
from gatviz.figures.nodes import Look, draw_nodes, look_of, name_nodes
from gatviz.figures.quantities import fitted_top
from gatviz.figures.scales import Scale, chosen_scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet
from gatviz.figures.telling import Cuts, cuts_of, nodes_of, telling
from gatviz.layout.adjacency import undirected
from gatviz.layout.stress import small_layout

NUMBERED = 5  # edges whose effect is written beside them
EXPLAINED_SIZE = 1.4
BAR = Path([(-1, 0), (1, 0), (1, -1), (1, 1)], [Path.MOVETO, Path.LINETO] * 2)  # ⊣


def selection_of(why: Explanation, view: tuple[Any, ...], options: dict[str, Any]) -> Selection:
    """The graph that holds what is explained, with the explained node in focus."""
    if view != (0, "mean", None, "alpha"):
        raise InputError("An explanation spans all layers: leave out layer, head, focus and scale")
    batch = why.trace.graph.batch
    if batch is None:
        return Selection(why.trace, focus=why.node, **options)
    member = batch[why.node_flow.argmax() if why.node is None else why.node]
    focus = None if why.node is None else int((batch[: why.node] == member).sum())
    return Selection(why.trace, focus=focus, member=member, **options)


def draw_explanation(sheet: Sheet, shown: Selection, why: Explanation) -> None:
    look, scale = look_of(shown, sheet.theme), _effect_scale(shown, why, sheet.theme)
    cuts = cuts_of(why, shown.nodes)
    sheet.open()
    if is_molecule(shown.graph):
        _draw_on_molecule(sheet, shown, cuts, scale.under_ink(sheet.theme))
    else:
        _draw_on_graph(sheet, shown, why, cuts, scale, look)
    sheet.key.add(WORDS["flow"], "edges", linestyle="solid", lw=2.5, solid_capstyle="butt")
    sheet.key.notes += why.notes


def _draw_on_graph(
    sheet: Sheet, shown: Selection, why: Explanation, every: Cuts, scale: Scale, look: Look
) -> None:
    cuts = telling(every, shown.focused)
    nodes = nodes_of(cuts, shown.focused)
    ends = np.searchsorted(nodes, cuts.ends)
    if shown.focused is None:
        z, size = whole.place(sheet, shown, named=False, highlights=True)
        whole.draw_backdrop(sheet, shown, look, z, size)
        z = z[nodes]
    else:
        z = _lay_out(sheet, shown, nodes, ends)
    sizes = np.where(nodes == shown.focused, EXPLAINED_SIZE, 1)
    _draw_cuts(sheet, cuts._replace(ends=ends), scale, z, sizes, why.trace.task == "values")
    draw_nodes(sheet, shown, look, nodes, z, sizes)
    if len(nodes) <= marks.NAMED_LINKS if shown.names is None else shown.names:
        name_nodes(sheet, shown, nodes, z, sizes)
    sheet.key.scales.insert(0, scale)
    if len(cuts.flow) < len(every.flow):
        share = cuts.flow.sum() / (every.flow.sum() or 1)
        counts = f"{len(cuts.flow)} of {len(every.flow):,} edges in reach"
        sheet.key.notes.append(f"{counts}, with {share:.0%} of the flow between nodes.")


def _effect_scale(shown: Selection, why: Explanation, theme: str) -> Scale:
    top = fitted_top(abs(why.effect)) if shown.vmax is None else shown.vmax
    output = "predicted value" if why.trace.task == "values" else "prediction's log-odds"
    label = f"measured effect on the {output}"
    scale = chosen_scale(shown, colours.effect_palette(theme), (-top, top), label)
    return replace(scale, cmap=scale.cmap.with_extremes(bad=colours.UNKNOWN))


def _lay_out(sheet: Sheet, shown: Selection, nodes: Array, ends: Array) -> Array:
    """At the graph's own positions if it has them, and otherwise spread over the Axes."""
    if shown.graph.positions is None or shown.springs:
        z = small_layout(undirected(ends, len(nodes)))
    else:
        z = shown.graph.positions[nodes] @ [1, 1j]
    gaps = abs(z[:, None] - z)
    typical = np.median(np.where(gaps > 0, gaps, np.inf).min(axis=1))
    sheet.frame(z, 0.14 * (typical if np.isfinite(typical) else 1), 3.8)
    return z


def _draw_cuts(
    sheet: Sheet, cuts: Cuts, scale: Scale, z: Array, sizes: Array, is_value: bool
) -> None:
    if not len(cuts.flow):
        return
    (source, target), effect, width = cuts.ends, cuts.effect, _width(cuts) + 0.08
    paths = edges.clear_arcs(z[source], z[target], z, 1.8 * sheet.radius)
    crowd = np.bincount(target)[target]  # many heads need a wider circle to stand side by side
    stop = np.maximum(1.1 * sizes[target], 0.38 * crowd)
    edges.draw_arrows(sheet, paths, width, scale.paint(effect), stop, barred=effect < 0)
    _write_effects(sheet, effect, paths[:, len(edges.ALONG) // 2 - 2], width)

    key, signs = sheet.key, colours.EFFECT[sheet.theme]
    if (effect > 0).any():
        label = "raises it" if is_value else WORDS["supports"]
        key.add(label, "edges", marker=">", color=signs["supports"])
    if (effect < 0).any():
        label = "lowers it" if is_value else WORDS["opposes"]
        key.add(label, "edges", marker=BAR, mew=1.3, color=signs["opposes"], mfc="none")
    if np.isnan(effect).any():
        key.add(WORDS["unmeasured"], "edges", linestyle="solid", color=colours.UNKNOWN)


def _draw_on_molecule(sheet: Sheet, shown: Selection, cuts: Cuts, scale: Scale) -> None:
    z, _ = whole.place(sheet, shown, named=False, highlights=False)
    is_bond = shown.graph.joins(*cuts.ends)
    if not is_bond.all():
        share = cuts.flow[~is_bond].sum() / (cuts.flow.sum() or 1)
        sheet.key.notes.append(f"Not drawn: the {share:.0%} of flow between atoms with no bond.")
    cuts = cuts.take(np.flatnonzero(is_bond))
    cuts = cuts.take(np.nan_to_num(abs(cuts.effect)).argsort())  # the largest on top
    bonds, width = z[cuts.ends.T], 0.3 + 1.6 * _width(cuts)
    sheet.lines(bonds, width, capstyle="round", zorder=3, **scale.paint(cuts.effect))
    _write_effects(sheet, cuts.effect, bonds.mean(axis=1), width)
    if shown.focused is not None:
        edges.draw_loops(sheet, z[[shown.focused]], 1, np.array([0.1]), np.array([sheet.ink]))
    draw_skeleton(sheet, shown.graph, z)
    sheet.key.scales.append(scale)


def _width(cuts: Cuts) -> Array:
    return marks.edge_width(cuts.flow / (cuts.flow.max(initial=0) or 1))


def _write_effects(sheet: Sheet, effect: Array, z: Array, width: Array) -> None:
    for k in strongest(abs(effect), np.flatnonzero(abs(effect) > 0), NUMBERED):
        sheet.label(z[k], lettering.signed(effect[k]), width[k] / 2 + 0.15, style="italic")
