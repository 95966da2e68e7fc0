"""Attention and predictions as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Iterable
from typing import TextIO

import numpy as np
from scipy.special import expit, softmax

from gatviz.core import batches
from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED
from gatviz.core.trace import Trace

CHUNK = 50_000  # rows held as text at a time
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


def attention_csv(trace: Trace, file: TextIO) -> None:
    """The rows of `trace.to_frame()`. Open `file` with newline=""."""
    ids = _cells(trace.graph.node_ids)
    file.write("layer,head,source,target,alpha\n")
    for k, layer in enumerate(trace.layers):
        source, target = ids[layer.edge_index]
        for head, alpha in enumerate(layer.alpha.T):
            _write(file, f"{k},{head},%s,%s,%.9g\n", source, target, alpha)


def predictions_csv(trace: Trace, held_out_mask: Array | None, file: TextIO) -> None:
    """A row per node, or per graph. A graph is held out when all of its nodes are."""
    graph, logits, predicted = trace.graph, trace.logits, trace.predicted
    if logits is None or predicted is None:
        raise InputError("There are no predictions: the model gave no class scores")
    rows = np.arange(len(logits))
    held_out = np.zeros(graph.n, bool) if held_out_mask is None else np.asarray(held_out_mask, bool)
    if trace.per_graph:
        origin = graph.extras.get(batches.ORIGIN)
        ids = rows + (origin.number if origin else 0)
        true = np.full(len(rows), UNLABELLED) if graph.graph_y is None else graph.graph_y
        if len(held_out) != len(rows):
            batch = np.zeros(graph.n, int) if graph.batch is None else graph.batch
            held_out = np.bincount(batch, ~held_out, len(rows)) == 0
    else:
        ids, true = _cells(graph.node_ids), graph.labels
    unnamed = (f"Class {k}" for k in range(len(graph.class_names), logits.shape[1]))
    names = _cells([*graph.class_names, *unnamed, ""])  # UNLABELLED picks the last
    first = "graph" if trace.per_graph else "node"
    file.write(f"{first},true_class,predicted_class,probability,held_out\n")
    probability = _probabilities(logits)[rows, predicted]
    _write(file, "%s,%s,%s,%.9g,%s\n", ids, names[true], names[predicted], probability, held_out)


def _probabilities(logits: Array) -> Array:
    if logits.shape[1] == 1:
        return expit(logits * [-1, 1])
    # A model may end in its own softmax, and a second one would flatten it.
    if (logits >= 0).all() and np.allclose(logits.sum(axis=1), 1, atol=1e-4):
        return logits
    return softmax(logits, axis=1)


def _cells(texts: Iterable[str]) -> Array:
    """Each name is escaped and quoted once, however many rows it is in."""
    special = re.compile(r'[",;|\t\r\n]')
    cells = (
        '"' + text.replace('"', '""') + '"' if special.search(text) else text
        for text in map(escape, texts)
    )
    return np.fromiter(cells, object)


def _write(file: TextIO, row: str, *columns: Array) -> None:
    for start in range(0, len(columns[0]), CHUNK):
        cells = np.stack([column[start : start + CHUNK] for column in columns], 1, dtype=object)
        file.write(row * len(cells) % tuple(cells.ravel()))
