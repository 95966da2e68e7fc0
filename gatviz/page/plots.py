"""The two figures, with no data. They are built once, and each browser fills in its own copy."""

from functools import cache, partial
from typing import Any

from bokeh.core.properties import value
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, LinearColorMapper, PanTool, Range1d, WheelZoomTool
from bokeh.plotting import figure
from bokeh.transform import transform

from gatviz.figures import colours
from gatviz.page import constants

BOX = "left right top bottom"
CIRCLE = "x y size fill_color"
OUTLINE = "line_width line_color"
SEGMENT = f"x0 y0 x1 y1 {OUTLINE} line_alpha"
TEXT = "x y text text_color"
FONT: dict[str, Any] = {"text_font": value(constants.FONT), "text_baseline": "middle"}


@cache
def figure_specs() -> dict[str, Any]:
    """Everything that scripts/plot.js needs to draw. Scripts find each data source by its name."""
    return {
        "graph": _as_json(_graph()),
        "matrix": _as_json(_matrix()),
        "palettes": {theme: _palettes(theme) for theme in colours.RAMPS},
    }


def _palettes(theme: str) -> dict[str, list[str]]:
    palettes = {name: colours.node_palette(name, theme) for name in colours.NODE_RAMPS}
    palettes["alpha"] = colours.alpha_palette(theme)
    palettes["relative"] = colours.relative_palette(theme)
    palettes["readout"] = colours.under_ink(palettes["alpha"][::8], theme)
    return palettes | {"pale": colours.under_ink(palettes["relative"][::2], theme)}


def _as_json(plot: figure) -> Any:
    item = json_item(plot)
    item["doc"].pop("defs", None)  # every custom model in the process, whether used or not
    return item


def _blank() -> figure:
    # Zooming takes Ctrl, so that the wheel scrolls the page that the plot sits in.
    zoom = WheelZoomTool(modifiers="ctrl", maintain_focus=False, zoom_on_axis=False)
    plot = figure(
        x_range=Range1d(start=0, end=1),
        y_range=Range1d(start=0, end=1),
        tools=[PanTool(), zoom],
        active_drag=None,
        active_scroll=zoom,
        toolbar_location=None,
        x_axis_type=None,
        y_axis_type=None,
        sizing_mode="stretch_both",
        min_border=0,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
        lod_threshold=None,
    )
    plot.context_menu = None
    return plot


def _add(
    plot: figure, glyph: str, name: str, columns: str, level: str = "glyph", **style: Any
) -> None:
    """Add a glyph whose `columns` come from a data source called `name`."""
    source = ColumnDataSource({column: [] for column in columns.split()}, name=name)
    fields = {column: column for column in source.data if column not in ("alpha", "shade")}
    renderer = getattr(plot, glyph)(source=source, level=level, **fields, **style)
    renderer.update(nonselection_glyph=None, muted_glyph=None)  # less for a browser to read


# Whatever follows the focus is on the overlay level, which repaints without the rest. Each data
# source costs time to update, so the overlay has as few as it can.


def _graph() -> figure:
    plot = _blank()
    _add(plot, "multi_line", "edges", f"xs ys {OUTLINE} line_alpha")
    _add(plot, "scatter", "tips", f"{CIRCLE} angle", marker="triangle", line_color=None)
    _add(plot, "quadratic", "arcs", f"{SEGMENT} cx cy line_dash")
    _add(plot, "scatter", "rings", f"{CIRCLE} {OUTLINE} line_dash marker")
    _add(plot, "scatter", "discs", f"{CIRCLE} marker", line_color=None)
    _add(plot, "scatter", "marks", f"{CIRCLE} {OUTLINE} marker")
    over = partial(_add, plot, level="overlay")
    over("quad", "veil", f"{BOX} fill_color fill_alpha", line_color=None)
    over("quadratic", "focus_edges", f"{SEGMENT} cx cy line_dash", line_cap="round")
    over("scatter", "focus_nodes", f"{CIRCLE} {OUTLINE} line_dash marker")
    over("segment", "bonds", f"{SEGMENT} line_dash", line_cap="round")
    columns, centred = f"{TEXT} background_fill_color", FONT | {"text_align": "center"}
    badge: dict[str, Any] = {"background_fill_alpha": 0.85, "border_radius": 20, "padding": 1}
    over("text", "atoms", f"{columns} text_font_size", **badge, **centred)
    bold = centred | {"text_font_size": "11px", "text_font_style": "bold"}
    over("text", "names", columns, background_fill_alpha=0.7, **bold)
    return plot


def _matrix() -> figure:
    plot = _blank()
    scale = LinearColorMapper(palette=["black"], low=0, high=1, name="scale")  # themed by matrix.js
    colour = transform("shade", scale)
    _add(plot, "segment", "dividers", SEGMENT)
    _add(plot, "quad", "cells", f"{BOX} alpha shade", fill_color=colour, line_color=None)
    # The annotation level may draw in the margin.
    _add(plot, "quad", "strips", f"{BOX} fill_color", "annotation", line_color=None)
    columns = f"{TEXT} x_offset y_offset angle text_align"
    _add(plot, "text", "names", columns, "annotation", text_font_size="10px", **FONT)
    _add(plot, "quad", "frames", f"{BOX} {OUTLINE} line_alpha fill_color fill_alpha", "overlay")
    return plot
