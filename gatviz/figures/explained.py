"""An explanation: each edge is as wide as its flow, and coloured by its measured effect."""

from dataclasses import replace
from typing import Any

import numpy as np

from gatviz.analysis.explanation import Explanation
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.figures import colours, edges, lettering, marks, whole
from gatviz.figures.marks import WORDS
from gatviz.figures.nodes import draw_nodes, look_of, name_nodes
from gatviz.figures.quantities import fitted_top
from gatviz.figures.scales import Scale, chosen_scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet
from gatviz.figures.skeleton import draw_skeleton
from gatviz.layout.links import undirected
from gatviz.layout.stress import small_layout

BY_FLOW, BY_EFFECT = 12, 6  # how many edges are drawn for their flow, and for their effect
NUMBERED = 5  # edges whose effect is written on them
TWO_WAY_BEND = 0.2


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


def telling_edges(why: Explanation, by_flow: int = BY_FLOW) -> Array:
    """The edges with most flow or effect, those that lead on from them, and their ends' loops."""
    source, target = why.edge_index
    links, size = np.flatnonzero(source != target), np.nan_to_num(abs(why.effect))
    kept = {*edges.strongest(why.flow, links, by_flow)}
    kept |= {*edges.strongest(size, links[size[links] > 0], BY_EFFECT)}
    waiting = list(kept) if why.node is not None else []
    while waiting:
        edge = waiting.pop()
        onward = links[(source[links] == target[edge]) & (why.layer[links] > why.layer[edge])]
        if target[edge] != why.node and len(onward) and not kept.intersection(onward):
            waiting += [onward[why.flow[onward].argmax()]]
            kept.add(waiting[-1])
    drawn = np.array(sorted(kept), int)
    ends = [*source[drawn], *target[drawn], -1 if why.node is None else why.node]
    return np.append(drawn, np.flatnonzero((source == target) & np.isin(source, ends)))


def draw_explanation(sheet: Sheet, shown: Selection, why: Explanation) -> None:
    look, scale = look_of(shown, sheet.theme), _effect_scale(shown, why, sheet.theme)
    sheet.open()
    if whole.is_molecule(shown):
        _draw_on_molecule(sheet, shown, why, scale.under_ink(sheet.paper))
        return
    sheet.key.scales.append(scale)
    drawn = telling_edges(why, BY_FLOW if why.node is not None else 5 * BY_FLOW)
    ends = np.searchsorted(shown.nodes, why.edge_index[:, drawn])
    nodes = np.union1d(ends, [shown.focused or 0]) if why.node is not None else np.unique(ends)
    if why.node is None:
        z, size = whole.place(sheet, shown, named=False, highlights=True)
        whole.draw_backdrop(sheet, shown, look, z, size)
        z = z[nodes]
    else:
        z = _lay_out(sheet, shown, nodes, np.searchsorted(nodes, ends))
    reach = _draw_edges(sheet, why, scale, drawn, z, np.searchsorted(nodes, ends))
    draw_nodes(sheet, shown, look, nodes, z)
    if len(nodes) <= 2 * marks.NAMED_LINKS if shown.names is None else shown.names:
        name_nodes(sheet, shown, nodes, z, reach)
    if len(drawn) < len(why.flow):
        share = why.flow[drawn].sum() / (why.flow.sum() or 1)
        counts = f"{len(drawn)} of {len(why.flow):,} edges in reach"
        sheet.key.notes.append(f"{counts}, with {share:.0%} of the flow.")
    sheet.key.notes += why.notes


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
    sheet.frame(z, 0.15 * (typical if np.isfinite(typical) else 1), 3.6)
    return z


def _draw_edges(
    sheet: Sheet, why: Explanation, scale: Scale, drawn: Array, z: Array, ends: Array
) -> Array:
    """Returns the radius that each node takes up, with its loop."""
    (source, target), effect = ends, why.effect[drawn]
    width = 0.05 + marks.edge_width(why.flow[drawn] / (why.flow.max(initial=0) or 1))
    loop, reach = source == target, np.ones(len(z))
    loop_colours = scale.cmap(scale.norm(effect[loop]))
    reach[source[loop]] = edges.draw_loops(
        sheet, z[source[loop]], 0.9, width[loop] / 2, loop_colours
    )

    source, target, effect, width = source[~loop], target[~loop], effect[~loop], width[~loop]
    two_way = np.isin(source * len(z) + target, target * len(z) + source)
    paths = edges.arcs(z[source], z[target], TWO_WAY_BEND)
    if not two_way.all():
        start, end = z[source[~two_way]], z[target[~two_way]]
        paths[~two_way] = edges.clear_arcs(start, end, z, 1.8 * sheet.radius)
    opposes = effect < 0
    edges.draw_arrows(
        sheet, paths, width, scale.paint(effect), reach[target] + 0.15, barred=opposes
    )
    # A cut removes both directions, so the two share one effect, which is written once.
    pair = np.minimum(source, target) * len(z) + np.maximum(source, target)
    first = np.unique(pair, return_index=True)[1]
    for edge in edges.strongest(abs(effect), first[abs(effect[first]) > 0], NUMBERED):
        middle = paths[edge, len(edges.ALONG) // 2 - 1]
        sheet.label(middle, lettering.signed(effect[edge]), width[edge] / 2 + 0.05, style="italic")

    key, signs = sheet.key, colours.EFFECT[sheet.theme]
    raises = why.trace.task == "values"
    key.add(WORDS["flow"], linestyle="solid", linewidth=2.5, solid_capstyle="butt")
    if loop.any():
        key.add("outer ring: self-loop", marker="o", mfc="none", mew=0.6, markersize=7.5)
    if (effect > 0).any():
        key.add("raises it" if raises else WORDS["supports"], marker=">", color=signs["supports"])
    if opposes.any():
        label = "lowers it" if raises else WORDS["opposes"]
        key.add(label, marker="|", mew=1.6, color=signs["opposes"])
    if np.isnan(effect).any():
        key.add(WORDS["unmeasured"], linestyle="solid", color=colours.UNKNOWN)
    return reach


def _draw_on_molecule(sheet: Sheet, shown: Selection, why: Explanation, scale: Scale) -> None:
    """A band under each bond, for the flow in both directions together."""
    z, _ = whole.place(sheet, shown, named=False, highlights=False)
    links = np.flatnonzero(why.edge_index[0] != why.edge_index[1])
    ends = np.sort(np.searchsorted(shown.nodes, why.edge_index[:, links]).T)
    bonds, first, bond = np.unique(ends, axis=0, return_index=True, return_inverse=True)
    flow = np.bincount(bond, why.flow[links])
    width = 0.35 + 1.6 * marks.edge_width(flow / (flow.max(initial=0) or 1))
    effect = why.effect[links[first]]
    order = np.nan_to_num(abs(effect)).argsort()
    paint = scale.paint(effect[order])
    sheet.lines(z[bonds[order]], width[order], capstyle="round", zorder=3, **paint)
    for chief in edges.strongest(abs(effect), np.flatnonzero(abs(effect) > 0), NUMBERED):
        middle, clearance = z[bonds[chief]].mean(), width[chief] / 2
        sheet.label(middle, lettering.signed(effect[chief]), clearance, style="italic")
    if shown.focused is not None:
        edges.draw_loops(sheet, z[[shown.focused]], 1, np.array([0.1]), np.array([sheet.ink]))
    draw_skeleton(sheet, shown.graph, z)
    sheet.key.scales.append(scale)
    sheet.key.add(WORDS["flow"], linestyle="solid", linewidth=2.5, solid_capstyle="butt")
    sheet.key.notes += why.notes
