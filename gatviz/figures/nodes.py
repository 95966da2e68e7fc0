"""Nodes: a shape for the type, a ring for the true label, and a disc for the prediction."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.path import Path

from gatviz.analysis.measures import NODE_MEASURES
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED
from gatviz.core.prediction import Classes, Values
from gatviz.figures import colours, marks, quantities
from gatviz.figures.marks import WORDS
from gatviz.figures.scales import Scale, node_scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import Sheet

DETAILED_NODES = 500  # with more, a node is too small for a ring and a cross
VEILED = 0.22  # the strength of a node's colour when it is faded into the background
# Points all over a node, in node radii, which keep labels off it.
AROUND = np.append(0, np.outer([0.5, 1], np.exp(2j * np.pi * np.arange(10) / 10)))
DASHED_RING = Path.make_compound_path(*(Path.arc(turn, turn + 26) for turn in range(0, 360, 45)))


class Look(NamedTuple):
    """A row for each node. A colour with an opacity of 0 is not drawn."""

    ring: Array
    disc: Array
    wrong: Array
    labels: Array | None = None  # the true and the predicted classes, (2, nodes), if they are shown
    scale: Scale | None = None  # otherwise, what the colours stand for
    values: Array | None = None  # and the number behind each disc


def look_of(shown: Selection, theme: str) -> Look:
    graph, prediction = shown.graph, shown.trace.prediction
    if prediction is not None and prediction.per_graph and shown.colour != "error":
        prediction = None
    right = np.zeros(graph.n, bool)
    if shown.colour != "class":
        return shaded(*_quantity(shown, theme))
    if isinstance(prediction, Values):
        both = np.stack([prediction.truth, prediction.predicted])[:, shown.nodes, 0]
        scale = node_scale("value", theme, *quantities.value_range(*both))
        rgba = scale.cmap(scale.norm(both))
        rgba[np.isnan(both)] = 0
        return Look(rgba[0], rgba[1], right, scale=scale, values=both[1])
    predicted, wrong = np.full(graph.n, UNLABELLED), right
    if isinstance(prediction, Classes):
        predicted, wrong = prediction.predicted[shown.nodes], prediction.error[shown.nodes] > 0
    labels = np.stack([graph.labels, predicted])
    palette = to_rgba_array([*colours.class_colours(labels.max() + 1), "none"])
    ring, disc = palette[labels]
    return Look(ring, disc, wrong, labels)


def shaded(values: Array, scale: Scale) -> Look:
    disc = scale.cmap(scale.norm(scale.paint(values)["array"]))
    return Look(np.zeros_like(disc), disc, np.zeros(len(disc), bool), scale=scale, values=values)


def _quantity(shown: Selection, theme: str) -> tuple[Array, Scale]:
    prediction = shown.trace.prediction
    if shown.colour == "error":
        if prediction is None or prediction.per_graph or not prediction.known.any():
            raise InputError('colour="error" needs a prediction and a true answer for the nodes')
        values = np.where(prediction.known, prediction.error, np.nan)[shown.nodes]
    else:
        values = NODE_MEASURES[shown.colour].of(shown.weights.cells, shown.weights.alpha)
    return values, node_scale(shown.colour, theme, 0, quantities.node_top(shown.colour, values))


def draw_nodes(
    sheet: Sheet,
    shown: Selection,
    look: Look,
    nodes: Array,
    z: Array,
    size: Any = 1.0,
    veiled: bool = False,
) -> None:
    """Draw these nodes at the places `z`, and add their marks to the key."""
    size, paper = np.broadcast_to(size, len(nodes)), np.array(to_rgba(sheet.paper))
    detailed, zorder = len(nodes) <= DETAILED_NODES, 2 if veiled else 5
    ring, disc = look.ring[nodes], look.disc[nodes]
    has_ring, has_disc = ring[:, 3] > 0, disc[:, 3] > 0
    ringed = has_ring & (detailed and bool(look.disc[:, 3].any()))
    fill = np.where((has_ring & ~ringed)[:, None], ring, disc)
    fill[fill[:, 3] == 0] = to_rgba(colours.UNKNOWN)
    wrong, unreliable = look.wrong[nodes] & detailed, shown.unreliable[nodes]

    def tint(colour: Any) -> Array:
        return paper + (to_rgba_array(colour) - paper) * (VEILED if veiled else 1)

    def dots(where: Array, across: float, marker: str, width: float = 0, **style: Any) -> None:
        sizes = size[where] if np.ptp(size) else size[:1]
        sheet.dots(z[where], across * sizes, marker, width * sizes, zorder=zorder, **style)

    halo = {"facecolors": paper + (tint(sheet.faint) - paper) / 2, "linestyles": [(0, (2, 1.5))]}
    dots(unreliable, marks.HALO, "o", 0.08, edgecolors=tint(sheet.muted), **halo)
    types = np.zeros_like(nodes) if shown.graph.types is None else shown.graph.types.of_node[nodes]
    for kind in np.unique(types):
        marker = marks.MARKERS[kind % len(marks.MARKERS)]
        outer, solid = ringed & (types == kind), ~ringed & (types == kind)
        dots(outer, marks.RING, marker, marks.RING_WIDTH, fc=[paper], ec=tint(ring[outer]))
        dots(outer & has_disc, marks.DISC, marker, fc=tint(disc[outer & has_disc]))
        rim = tint(sheet.muted if look.scale else sheet.paper)  # a pale shade needs an outline
        dots(solid, 1.6, marker, 0.07 * detailed, fc=tint(fill[solid]), ec=rim)
        if shown.graph.types is not None:
            sheet.key.add(shown.graph.types.node_types[kind], "types", marker=marker)
    dots(wrong, 0.8 * marks.CROSS, "x", 0.17, fc="none", ec=tint(sheet.ink))
    if veiled:
        return
    if detailed:
        sheet.reserve(z[:, None] + sheet.radius * size[:, None] * AROUND)

    key = sheet.key
    if look.labels is not None:
        present = look.labels[:, nodes]
        present = present if detailed else np.where(has_ring, present[0], present[1])
        key.add_classes([shown.graph.class_name(k) for k in range(present.max() + 1)], present)
        if shown.graph.types is None and (present >= 0).any() and not (has_ring | has_disc).all():
            key.add(WORDS["unlabelled"], "classes", marker="o", color=colours.UNKNOWN)
    if look.scale is not None and look.scale not in key.scales:
        key.scales.append(look.scale)
    if ringed.any():
        key.add(WORDS["ring"], marker="o", mfc="none", mew=0.9)
        key.add(WORDS["disc"], marker="o", markersize=3.5)
    elif look.labels is not None and has_disc.any():
        sources = ["true label"] * bool(has_ring.any()) + ["prediction"] * (not has_ring.all())
        key.notes.append(f"A node's colour is its {', or else its '.join(sources)}.")
    if wrong.any():
        key.add(WORDS["wrong"], marker="x", mew=0.9, markersize=4, color=sheet.ink)
    if unreliable.any():
        key.add(WORDS["unreliable"], marker=DASHED_RING, mfc="none", mew=0.6, markersize=7)


def name_nodes(sheet: Sheet, shown: Selection, nodes: Array, z: Array, size: Any = 1.0) -> None:
    clearances = np.where(shown.unreliable[nodes], 1.25 * size, size)
    for node, place, clearance in zip(nodes, z, clearances, strict=True):
        weight = "bold" if node == shown.focused else "normal"
        sheet.label(place, shown.graph.names[node], clearance, weight=weight)
