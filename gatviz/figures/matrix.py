"""`gatviz.plot_matrix`."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array

from gatviz.analysis.explanation import Explanation
from gatviz.core.arrays import Array
from gatviz.core.cells import Cells
from gatviz.core.trace import Trace
from gatviz.figures import colours, lettering, marks
from gatviz.figures.edges import note_repeats
from gatviz.figures.explained import selection_of
from gatviz.figures.marks import WORDS
from gatviz.figures.quantities import fitted_top
from gatviz.figures.scales import Scale, attention_scale, chosen_scale
from gatviz.figures.selection import Selection
from gatviz.figures.sheet import MOST_VECTORS, Sheet
from gatviz.figures.telling import cuts_of, nodes_of, telling
from gatviz.layout.ordering import blocks
from gatviz.layout.pooling import Pooling

SMALLEST_BLOCK = 1.9  # points; a smaller cell is hard to see in print
FEWEST_BLOCKS = 72  # along a side, however small the Axes
STRIP, STRIP_GAP = 3.6, 1.4  # points
MOST_DIVIDERS = 30
MOST_LETTERS = 14  # of a row's name


def plot_matrix(
    trace: Trace | Explanation,
    layer: int = 0,
    head: int | str = "mean",
    focus: int | str | None = None,
    member: int = 0,
    scale: str = "alpha",
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw attention as a matrix: row i, column j is how much node i takes from node j.

    The options are those of `plot_graph`, of which `near`, `colour` and `springs` change nothing
    here. An explanation is drawn as the flow between the nodes that matter most.
    """
    sheet = Sheet(ax)
    if isinstance(trace, Explanation):
        shown = selection_of(trace, (layer, head, focus, scale), options)
        around = _draw_flow(sheet, shown, trace)
    else:
        shown = Selection(trace, layer, head, focus, member, scale, **options)
        colour_scale = attention_scale(shown, sheet.theme, sheet.in_grid)
        if shown.readout_alpha is None:
            values = shown.values(shown.weights)
            around = _draw(sheet, shown, colour_scale, shown.weights.cells, values, shown.order)
        else:
            around = _draw_readout(sheet, shown, colour_scale)
    return sheet.close(shown.legend, around)


def _draw_flow(sheet: Sheet, shown: Selection, why: Explanation) -> complex:
    chief = nodes_of(telling(cuts_of(why, shown.nodes), shown.focused), shown.focused)
    ends = np.searchsorted(shown.nodes, why.edge_index)
    among = np.isin(ends, chief).all(axis=0)
    cells = Cells(ends[:, among], shown.graph.n)
    flow = cells.values(why.flow[among, None])[0]
    order = shown.order[np.isin(shown.order, chief)]
    palette = colours.alpha_palette(sheet.theme)
    scale = chosen_scale(shown, palette, (0, fitted_top(flow)), "attention flow")
    if not among.all():
        sheet.key.notes.append(f"{among.sum():,} of {among.size:,} edges in reach.")
    return _draw(sheet, shown, scale, cells, flow, order, "no flow")


def _draw(
    sheet: Sheet,
    shown: Selection,
    scale: Scale,
    cells: Cells,
    values: Array,
    order: Array,
    blank: str = WORDS["no_edge"],
) -> complex:
    """Row k spans k − ½ to k + ½, as in imshow. Returns the room that the labels take."""
    n, focused, ax = len(order), shown.focused, sheet.open()
    rank = np.zeros(cells.n, np.int64)
    rank[order] = np.arange(n)
    along_a_side = max(int(min(sheet.size) / SMALLEST_BLOCK), FEWEST_BLOCKS)
    pooling = Pooling.of(cells, rank, (0, n, 0, n), along_a_side)
    if scale.is_log:
        values, rule = pooling.furthest(values, scale.norm.vmax or np.inf), "relative_pooled"
    else:
        values, rule = pooling.largest(values), "alpha_pooled"
    if pooling.span > 1:
        pooled = f"{WORDS[rule]} of {pooling.span:,} × {pooling.span:,}"
        scale = replace(scale, label=f"{scale.label}\n{pooled}")
    left, top = pooling.column, pooling.row
    right, bottom = np.minimum(left + pooling.span, n), np.minimum(top + pooling.span, n)
    _boxes(ax, left, right, top, bottom, **scale.paint(values))
    sheet.key.scales.append(scale)
    note_repeats(sheet, cells)
    _boxes(ax, 0, n, 0, n, fc="none", ec=sheet.faint, lw=0.5, clip_on=False)
    if focused is not None:
        line = (rank[focused], rank[focused] + 1)
        sides = (*line, 0, n) if shown.heard else (0, n, *line)
        _boxes(ax, *sides, fc="none", ec=sheet.ink, lw=0.7)
    margin = _draw_blocks(sheet, shown, order)
    if len(values) < np.ceil(n / pooling.span) ** 2:
        sheet.key.add(blank, "classes", marker="s", mfc="none", mew=0.5)
    ax.set(xlim=(-0.5 - margin, n - 0.5), ylim=(n - 0.5, -0.5 - margin), aspect="equal")
    names = _name_rows(sheet, shown, order, ax.xaxis, ax.yaxis)
    return names + _title_axes(sheet, WORDS["columns"], WORDS["rows"], shown.legend)


def _boxes(ax: Axes, left: Any, right: Any, top: Any, bottom: Any, **style: Any) -> None:
    """Rectangles, whose sides are counted in rows and columns from the matrix's corner."""
    sides = np.broadcast_arrays(left, top, right, top, right, bottom, left, bottom)
    corners: Any = np.stack(sides, axis=-1).reshape(-1, 4, 2) - 0.5
    # Smoothing would leave a pale seam between neighbouring cells.
    style = {"lw": 0, "antialiased": "lw" in style, **style}
    boxes = PolyCollection(corners, rasterized=len(corners) > MOST_VECTORS, **style)
    ax.add_collection(boxes, autolim=False)


def _draw_blocks(sheet: Sheet, shown: Selection, order: Array) -> float:
    """Lines between blocks, and strips of class colour beside them. Returns the strips' depth."""
    graph, n, ax = shown.graph, len(order), sheet.ax
    runs = blocks(order, graph.labels, graph.types and graph.types.of_node)
    if 1 < len(runs.start) <= MOST_DIVIDERS:
        lines = [[(k - 0.5, -0.5), (k - 0.5, n - 0.5)] for k in runs.start[1:]]
        lines += [[(y, x) for x, y in line] for line in lines]
        shades = [sheet.muted if new else sheet.faint for new in np.diff(runs.node_type)]
        ax.add_collection(LineCollection(lines, colors=shades, lw=0.4), autolim=False)
    if (runs.label < 0).all():
        return 0
    strips = blocks(order, graph.labels, shown.unreliable.astype(int))
    palette = to_rgba_array([*colours.class_colours(len(graph.class_names)), "none"])
    point = n / max(sheet.size.min(), 130)  # in rows
    near = -STRIP_GAP * point
    far = near - STRIP * point * np.where(strips.node_type, 0.35, 1)
    _boxes(ax, strips.start, strips.stop, far, near, fc=palette[strips.label])
    _boxes(ax, far, near, strips.start, strips.stop, fc=palette[strips.label])
    sheet.key.add_classes(graph.class_names, runs.label, "s")
    if strips.node_type.any():
        sheet.key.add(f"thin strip: {WORDS['unreliable']}", marker="_", mew=1.2)
    return (STRIP + STRIP_GAP) * point


def _name_rows(sheet: Sheet, shown: Selection, order: Array, *axes: Any) -> complex:
    """Every name if they fit, or else each type's and the focused node's."""
    graph, em = shown.graph, lettering.font_size()
    fit = len(order) <= max(sheet.size.min() / (1.25 * em), marks.NAMED_NODES / 2)
    rows = np.flatnonzero(order == shown.focused)
    if fit if shown.names is None else shown.names:
        rows = np.arange(len(order))
    ticks = {float(row): graph.names[order[row]] for row in rows if shown.names is not False}
    by_type = graph.types is not None and len(ticks) <= 1
    if graph.types is not None and by_type:
        runs = blocks(order, graph.types.of_node)
        middles = (runs.start + runs.stop - 1) / 2
        ticks = {at: graph.types.node_types[k] for at, k in zip(middles, runs.label, strict=True)}
    labels = [lettering.printable(name, MOST_LETTERS) for name in ticks.values()]
    longest = max(map(lettering.text_width, labels), default=0)
    upright = by_type or len(labels) * (longest + 2) < 0.85 * sheet.size[0]
    turns = {"x": 0 if upright else 90, "y": 90 if by_type else 0}
    style = lettering.as_typed("".join(labels))
    for axis in axes:
        centred = {"va": "center"} if axis.axis_name == "y" else {}
        axis.set_ticks(list(ticks), labels, rotation=turns[axis.axis_name], **centred)
        for label in axis.get_ticklabels() + [tick.label2 for tick in axis.get_major_ticks()]:
            label.set(**style)
    return complex(em if by_type else longest, em if upright else longest) * bool(labels)


def _title_axes(sheet: Sheet, columns: str, rows: str, legend: bool | None) -> complex:
    ax = sheet.ax
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.minorticks_off()
    ax.set_facecolor("none")
    ax.tick_params(length=0, pad=2, labelsize=lettering.SIZE, labelcolor=sheet.ink)
    ax.tick_params(labeltop=True, labelbottom=False)
    ax.xaxis.set_label_position("top")
    if legend is False or sheet.in_grid:
        return 0
    style = lettering.as_typed(rows)
    style.update(size=lettering.SIZE, color=sheet.muted, labelpad=3)
    ax.set_xlabel(columns, **style)
    ax.set_ylabel(rows, **style)
    return (lettering.font_size() + 5) * (1 + 1j)


def _draw_readout(sheet: Sheet, shown: Selection, scale: Scale) -> complex:
    """A readout is one row: what the graph's summary takes from each node."""
    values, n = shown.readout_values(shown.head)[shown.order], shown.graph.n
    ax = sheet.open()
    _boxes(ax, np.arange(n), np.arange(n) + 1, 0, max(n / 12, 1), **scale.paint(values))
    ax.set(xlim=(-0.5, n - 0.5), ylim=(max(n / 12, 1) - 0.5, -0.5), aspect="equal", yticks=[])
    sheet.key.scales.append(scale)
    names = _name_rows(sheet, shown, shown.order, ax.xaxis)
    return 1j * (names + _title_axes(sheet, WORDS["columns"], "", shown.legend)).imag
