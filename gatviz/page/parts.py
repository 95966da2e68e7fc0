"""A snapshot as the parts of a page. A part that did not change is the same object as before."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gatviz.core.network import Network
from gatviz.core.prediction import Values
from gatviz.layout.pooling import Box
from gatviz.page import frame, panels, pooled, readouts, scene, tints, window
from gatviz.page.constants import MOST_NODES
from gatviz.page.matters import matters
from gatviz.page.packing import Columns
from gatviz.page.share import share
from gatviz.page.why import why_panel
from gatviz.state.settings import MEAN
from gatviz.state.snapshot import Snapshot

# Each fills the slot of its name in templates/page.html, while that panel is open.
SIDE_PANELS: dict[str, Callable[[Snapshot], str]] = {
    "arithmetic": panels.arithmetic,
    "matters": matters,
    "whatif": why_panel,
    "data": panels.report,
    "share": share,
}
EVERY_HEAD_UP_TO = 30_000  # weights; of more, only the head on show is sent

Parts = dict[str, Any]


def plot_parts(snapshot: Snapshot, boxes: Mapping[str, Box] | None = None) -> Parts:
    """The columns for both plots: "scene" has what no slider changes, and "frame" the rest.

    Of a large graph, only what lies in the plots' `boxes` is sent, and the matrix comes in
    "blocks". With no boxes, as for an offline file, everything is sent.
    """
    return _plot_parts(snapshot, boxes, window.of(snapshot, boxes))


def _plot_parts(snapshot: Snapshot, boxes: Mapping[str, Box] | None, sent: window.Window) -> Parts:
    memo, cells, arrangement = snapshot.memo, snapshot.cells, snapshot.arrangement
    experiment, decimals = snapshot.experiment, memo(scene.alpha_decimals, cells)
    is_lean = boxes is not None and _has_too_many_weights(snapshot)
    heads = _heads(snapshot, is_lean)

    layers = tuple((layer.name, layer.dense) for layer in snapshot.layers)
    strips = memo(scene.strips, experiment.graph, arrangement.order)
    nodes = experiment, snapshot.graph, arrangement, snapshot.roles
    weights = memo(
        frame.weights, heads, cells, sent, decimals, snapshot.shown_layer if is_lean else None
    )
    shades = _tints(snapshot, heads)
    outcome = snapshot.prediction, snapshot.flipped if snapshot.active else None
    colours, counts = shades and memo(tints.columns, shades, sent), tuple(map(len, snapshot.alphas))
    chosen = memo(np.arange, snapshot.graph.n) if sent.nodes is None else sent.nodes
    parts = {
        "scene": memo(scene.scene, *nodes, cells, layers, sent, decimals, strips),
        "frame": memo(frame.frame, weights, counts, snapshot.mutes, *outcome, colours, chosen),
        "outputs": _outputs(snapshot, is_offline=boxes is None),
    } | dict.fromkeys(("density", "thumbnails", "blocks", "pooled"))

    is_relative = snapshot.settings.scale == "relative"
    if snapshot.graph.n > MOST_NODES and (sent.drawn is None or not len(sent.drawn)):
        parts["density"] = memo(scene.density_image, experiment.graph, arrangement, sent.box)
    if is_lean:
        coarse = memo(pooled.coarse_poolings, arrangement, cells)
        parts["thumbnails"] = memo(pooled.thumbnails, coarse, cells, snapshot.alphas, is_relative)
    if boxes is not None and sent is not window.EVERYTHING:
        shown = snapshot.shown_cells
        pooling = memo(pooled.pooling, arrangement, shown, boxes.get("matrix"))
        parts["blocks"] = memo(pooled.blocks, pooling)
        parts["pooled"] = memo(
            pooled.values, pooling, shown, snapshot.shown_alpha, is_relative, decimals
        )
    return parts


def preview_parts(now: Snapshot, last: Snapshot, boxes: Mapping[str, Box]) -> Parts | None:
    """The head on show alone, where `now` is `last` at another T or σ. None if that saves nothing.

    That takes a fraction of a whole pass. The rest of the page stays as it was, marked as stale.
    """
    network, layer, head = now.model, last.shown_layer, last.shown_head
    if not isinstance(network, Network) or head == MEAN or network.kind == "features":
        return None
    if (sent := window.of(last, boxes)) is window.EVERYTHING:
        return None
    memo, cells = now.memo, last.shown_cells
    alpha = cells.values(
        network.head_alpha(now.graph, layer, head, now.conditions, now.features)[:, None]
    )
    stale, decimals = _plot_parts(last, boxes, sent), memo(scene.alpha_decimals, last.cells)
    layers = [*stale["frame"]["layers"]]
    layers[layer] = frame.layer_weights(frame.Heads((head,), alpha), cells, sent, layer, decimals)
    pooling = memo(pooled.pooling, last.arrangement, cells, boxes.get("matrix"))
    is_relative = now.settings.scale == "relative"
    return stale | {
        "frame": stale["frame"] | {"layers": layers, "stale": True},
        "pooled": pooled.values(pooling, cells, alpha[0], is_relative, decimals),
    }


def html_parts(
    snapshot: Snapshot, with_baselines: bool = True, is_offline: bool = False
) -> dict[str, str]:
    """The HTML for each slot of the page. Of the side panels, only the open one."""
    is_lean = not is_offline and _has_too_many_weights(snapshot)
    slots = {
        "readouts": readouts.readouts(snapshot, with_baselines),
        "legend": readouts.legend(snapshot, _tints(snapshot, _heads(snapshot, is_lean))),
        "caption": readouts.caption(snapshot.settings.graph),
        "about": readouts.about(snapshot),
    }
    if not is_offline:
        slots["mistakes"] = readouts.mistakes(snapshot)
    if side_panel := SIDE_PANELS.get(snapshot.settings.panel):
        slots[snapshot.settings.panel] = side_panel(snapshot)
    return slots


def _has_too_many_weights(snapshot: Snapshot) -> bool:
    """Whether a server sends only the head on show."""
    weights = sum(alpha.size for alpha in snapshot.alphas)
    return weights > EVERY_HEAD_UP_TO or not window.fits_whole(snapshot.cells)


def _heads(snapshot: Snapshot, is_lean: bool) -> tuple[frame.Heads, ...]:
    """Every head or, if that is too much, the one on show and the outer hop's mean."""
    wanted = frame.every_head(tuple(map(len, snapshot.alphas)))
    if is_lean:
        kept: dict[int, tuple[int, ...]] = {snapshot.shown_layer: (snapshot.shown_head,)}
        if (outer := snapshot.outer_layer) is not None:
            kept[outer] = wanted[outer][-1:]
        wanted = tuple(kept.get(k, ()) for k in range(len(wanted)))
    return snapshot.memo(frame.chosen_heads, snapshot.alphas, wanted)


def _tints(snapshot: Snapshot, heads: tuple[frame.Heads, ...]) -> tints.Tints | None:
    if snapshot.colour == "class" and not isinstance(snapshot.prediction, Values):
        return None
    seen = snapshot.trace, snapshot.prediction, heads, snapshot.cells
    return snapshot.memo(tints.tints, snapshot.colour, snapshot.readout, *seen)


def _outputs(snapshot: Snapshot, is_offline: bool) -> Columns | None:
    prediction = snapshot.prediction
    if prediction is None:
        return None
    is_few = prediction.output.size <= frame.ALL_OUTPUTS_UP_TO
    if is_few or (is_offline and prediction.task == "values"):
        return snapshot.memo(frame.outputs, prediction, snapshot.unedited, None)
    if snapshot.node is None or is_offline:
        return None
    return snapshot.memo(frame.outputs, prediction, snapshot.unedited, snapshot.node)
