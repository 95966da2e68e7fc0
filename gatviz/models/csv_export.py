"""Attention and predictions as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TextIO

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array, slices
from gatviz.core.errors import InputError
from gatviz.core.prediction import Classes, Labels, Prediction
from gatviz.core.trace import Trace

CHUNK = 2_000_000  # about how many characters are held at a time
NUMBER_WIDTH = 20
NUMBER = re.compile(r"[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Text that only looks escaped is escaped once more, which makes the escape reversible.
RISKY_START = re.compile(r"'*[=+\-@\s]")
PADDED_END = re.compile(r"\s'*\Z")


def escape(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running `text`, and a reader from trimming it."""
    before = "'" if RISKY_START.match(text) and not NUMBER.fullmatch(text) else ""
    return before + text + ("'" if PADDED_END.search(text) else "")


def unescape(text: str) -> str:
    if text.endswith("'") and PADDED_END.search(text):
        text = text[:-1]
    return text[1:] if text.startswith("'") and RISKY_START.match(text) else text


def attention_csv(
    trace: Trace, file: TextIO, layer: int | None = None, head: int | str | None = None
) -> None:
    """Write the rows of `trace.to_frame()`: all, or those of one layer, one head or the "mean".

    Open `file` with newline="". A wrong choice is refused before anything is written.
    """
    if layer is not None and layer not in range(len(trace.layers)):
        raise InputError(f"layer must be from 0 to {len(trace.layers) - 1}, not {layer!r}")
    layers = {k: one for k, one in enumerate(trace.layers) if layer in (None, k)}
    most = max((one.alpha.shape[1] for one in layers.values()), default=0)
    if head not in (None, "mean", *range(most)):
        raise InputError(f"head must be 'mean' or from 0 to {most - 1}, not {head!r}")
    columns = [(column, _cells(column.entries)) for column in trace.edge_columns()]
    step = _rows_at_a_time(cells for _, cells in columns)
    file.write(",".join(["layer", "head", *(column.name for column, _ in columns), "alpha\n"]))
    for k, one in layers.items():
        heads = [h for h in range(one.alpha.shape[1]) if head in (None, h)]
        for h, part in product(["mean"] if head == "mean" else heads, slices(len(one.alpha), step)):
            alpha = one.alpha[part].mean(axis=1) if head == "mean" else one.alpha[part][:, h]
            ends = [cells[column.places(one, part)] for column, cells in columns]
            file.write(_text(f"{k},{h},{'%s,' * len(ends)}%.9g\n", [*ends, alpha]))


def predictions_csv(trace: Trace, held_out_mask: Array | None, file: TextIO) -> None:
    """A row per predicted node or graph. A graph is held out when all of its nodes are."""
    graph, prediction = trace.graph, trace.prediction
    if prediction is None:
        raise InputError("There are no predictions: the model gave no output that gatviz reads")
    rows = len(prediction.output)
    held_out = np.zeros(graph.n, bool) if held_out_mask is None else np.asarray(held_out_mask, bool)
    if trace.per_graph and len(held_out) != rows:
        batch = np.zeros(graph.n, int) if graph.batch is None else graph.batch
        held_out = np.bincount(batch, ~held_out, rows) == 0
    columns = [*_identities(trace, rows), *_outcomes(prediction), ("held_out", held_out)]
    file.write(",".join(_cells(name for name, _ in columns)) + "\n")
    covered = np.flatnonzero(prediction.covered)
    step = _rows_at_a_time(cells for _, cells in columns)
    for part in slices(len(covered), step):
        cells = [_blank_if_nan(column[covered[part]]) for _, column in columns]
        file.write(_text(",".join(["%s"] * len(cells)) + "\n", cells))


def _identities(trace: Trace, rows: int) -> Iterator[tuple[str, Array]]:
    """The columns that say which node or graph a row is about."""
    graph, numbers = trace.graph, batches.graph_numbers(trace.graph)
    if trace.per_graph:
        yield "graph", np.arange(rows) + (0 if numbers is None else numbers.min())
        return
    if numbers is not None:
        yield "graph", numbers
    if graph.types is not None and len(graph.types.node_types) > 1:
        yield "type", _cells(graph.types.node_types)[graph.types.of_node]
    yield "node", _cells(graph.own_ids)
    if graph.has_names:
        yield "name", _cells(graph.names)


def _outcomes(prediction: Prediction) -> Iterator[tuple[str, Array]]:
    known, predicted, truth = prediction.graph.class_names, prediction.predicted, prediction.truth
    if isinstance(prediction, Classes):
        classes = range(max(len(known), prediction.logits.shape[1]))
        name = prediction.graph.class_name
        names = _cells([*map(name, classes), ""])  # UNLABELLED picks the last
        yield "true_class", names[truth]
        yield "predicted_class", names[predicted]
        yield "probability", prediction.probabilities.max(axis=1)
        return
    width = predicted.shape[1]
    for k in range(width):
        suffix = "" if width == 1 else f"_{known[k] if len(known) == width else k}"
        yield f"true{suffix}", truth[:, k]
        yield f"predicted{suffix}", predicted[:, k]
        if isinstance(prediction, Labels):
            yield f"probability{suffix}", prediction.probabilities[:, k]
        else:
            yield f"error{suffix}", predicted[:, k] - truth[:, k]


def _blank_if_nan(column: Array) -> Array:
    if column.dtype.kind != "f":
        return column
    return np.array(["" if value != value else f"{value:.9g}" for value in column.tolist()], object)


def _cells(texts: Iterable[object]) -> Array:
    """Each name is escaped and quoted once, however many rows it is in."""
    special = re.compile(r'[",;|\t\r\n]')
    cells = (
        '"' + text.replace('"', '""') + '"' if special.search(text) else text
        for text in map(escape, map(str, texts))
    )
    return np.fromiter(cells, object)


def _rows_at_a_time(columns: Iterable[Array]) -> int:
    """Long ids and many columns make for fewer rows, so that a piece of text stays small."""
    widths = (max(map(len, c), default=0) if c.dtype == object else 0 for c in columns)
    return CHUNK // sum(width + NUMBER_WIDTH for width in widths)


def _text(row: str, columns: list[Array]) -> str:
    cells = np.stack(columns, 1, dtype=object)
    return row * len(cells) % tuple(cells.ravel())
