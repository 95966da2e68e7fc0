"""A figure as the bytes of a file, for Share and the command."""

import threading
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from gatviz.core.errors import InputError
from gatviz.figures import lettering
from gatviz.figures.sheet import own_axes

FORMATS = ("pdf", "svg", "png")
DPI = 400  # of a PNG, and of the rasterised parts of a PDF or SVG
MARGIN = 6  # points around the caption
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

_drawing = threading.Lock()  # Matplotlib does not promise that two threads can draw at once


def saved(
    plot: Callable[..., Axes],
    trace: Any,
    options: Mapping[str, Any] | None = None,
    caption: str = "",
    format: str = "pdf",
) -> bytes:
    """Draw `plot(trace, **options)` above its caption. It uses no pyplot and changes no setting."""
    if format not in FORMATS:
        raise InputError(f"A figure is saved as one of {', '.join(FORMATS)}, not {format!r}")
    with _drawing:
        ax = plot(trace, ax=own_axes(Figure), **options or {})
        figure = ax.get_figure(root=True)
        assert figure is not None
        _add_caption(figure, caption)
        file = BytesIO()
        figure.savefig(file, format=format, dpi=DPI, metadata=UNDATED[format])
    return file.getvalue()


def _add_caption(figure: Figure, caption: str) -> None:
    """The figure grows to hold every line."""
    width, height = figure.get_size_inches() * 72
    # A viewer may set an SVG's text in a slightly wider font.
    lines = lettering.wrapped(caption, 0.96 * (width - 2 * MARGIN))
    if not lines:
        return
    leading = 1.3 * lettering.font_size()
    depth = len(lines) * leading + 2 * MARGIN
    height += depth
    figure.set_figheight(height / 72)
    figure.set_layout_engine(
        ConstrainedLayoutEngine(rect=(0, depth / height, 1, 1 - depth / height))
    )
    for k, line in enumerate(lines):
        baseline = depth - MARGIN - (k + 0.8) * leading
        style = {"size": lettering.SIZE, **lettering.as_typed(line)}
        figure.text(MARGIN / width, baseline / height, line, **style)
