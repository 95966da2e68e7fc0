"""A snapshot as the parts of a page. A part that did not change is the same object as before."""

from collections.abc import Callable, Mapping
from typing import Any

from gatviz.page import columns, panels, window
from gatviz.page.matters import matters
from gatviz.page.why import what_if
from gatviz.page.window import Box
from gatviz.state.snapshot import Snapshot

# Each fills the slot of its name in templates/page.html, while that panel is open.
SIDE_PANELS: dict[str, Callable[[Snapshot], str]] = {
    "arithmetic": panels.arithmetic,
    "matters": matters,
    "whatif": what_if,
    "data": panels.report,
}


def plot_parts(snapshot: Snapshot, boxes: Mapping[str, Box] | None = None) -> dict[str, Any]:
    """The columns for both plots.

    "scene" holds what no slider changes, and "frame" the rest. Of a large graph, only what is in
    the plots' `boxes` is sent, with the matrix "pooled". With no boxes, any graph is sent whole.
    """
    memo, cells = snapshot.memo, snapshot.cells
    decimals = memo(columns.alpha_decimals, cells)
    sent = window.EVERYTHING
    pooled = None
    if boxes is not None and not window.fits_whole(cells):
        sent = window.of(snapshot, boxes)
        poolings = memo(window.poolings, snapshot.arrangement, cells, boxes.get("matrix"))
        pooled = memo(columns.pooled, poolings, snapshot.alphas, decimals)
    fixed = snapshot.experiment, snapshot.arrangement, snapshot.roles
    changing = snapshot.alphas, snapshot.predicted, snapshot.flipped, snapshot.mutes
    return {
        "scene": memo(columns.scene, *fixed, cells, sent, decimals),
        "frame": memo(columns.frame, *changing, cells, sent, decimals),
        "pooled": pooled,
    }


def html_parts(snapshot: Snapshot, with_baselines: bool = True) -> dict[str, str]:
    """The HTML for each slot of the page. Of the side panels, only the open one."""
    key = snapshot.experiment, snapshot.roles, snapshot.predicted is not None, bool(snapshot.active)
    slots = {
        "readouts": panels.readouts(snapshot, with_baselines),
        "legend": snapshot.memo(panels.legend, *key),
        "caption": panels.caption(snapshot.settings.graph),
    }
    if side_panel := SIDE_PANELS.get(snapshot.settings.panel):
        slots[snapshot.settings.panel] = side_panel(snapshot)
    return slots
