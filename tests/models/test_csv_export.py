import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatviz.core import batches
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.trace import LayerTrace, Trace
from gatviz.models import csv_export
from gatviz.models.csv_export import attention_csv, escape, predictions_csv, unescape

EDGES = np.array([[0, 1, 2], [1, 0, 2]])


def written(write, *args):
    write(*args, file := io.StringIO())
    return list(csv.reader(io.StringIO(file.getvalue())))


@given(st.text("=+-@'\t\r 1.ea", max_size=6))
def test_escaping_is_safe_and_reversible(text):
    cell = escape(text)
    assert unescape(cell) == text
    if cell.startswith(tuple("=+-@\t\r ")):
        assert float(cell) == float(text)


@pytest.mark.parametrize("text", ["-3", "+1.5e-3", "007", "'x", "東京", "a-b"])
def test_harmless_text_is_left_alone(text):
    assert escape(text) == text


def test_attention_has_the_rows_of_the_frame(monkeypatch):
    monkeypatch.setattr(csv_export, "CHUNK", 2)
    alpha = np.random.default_rng(0).random((3, 2), np.float32) ** 20
    graph = Graph(EDGES, np.ones(3), node_ids=["%s", 'a,"b"', "-3"])
    trace = Trace(
        graph, (LayerTrace(EDGES, alpha, 3), LayerTrace(EDGES[:, :1], alpha[:1], 3)), None
    )
    (header, *rows), frame = written(attention_csv, trace), trace.to_frame()
    assert header == list(frame)
    assert [row[:4] for row in rows] == frame.iloc[:, :4].astype(str).to_numpy().tolist()
    assert [np.float32(row[4]) for row in rows] == frame.alpha.tolist()


@pytest.mark.parametrize("kind", ["logits", "probabilities", "one logit"])
def test_predictions(kind):
    graph = Graph(EDGES, np.ones(3), [0, 1, -1], node_ids=["=1", "b", "c"], class_names=["@x", "y"])
    p = np.array([[0.75, 0.25], [0.875, 0.125], [0.25, 0.75]])
    logits = {"logits": np.log(p) + 3, "probabilities": p, "one logit": np.diff(np.log(p))}[kind]
    assert written(predictions_csv, Trace(graph, (), logits), np.array([False, True, False])) == [
        ["node", "true_class", "predicted_class", "probability", "held_out"],
        ["'=1", "'@x", "'@x", "0.75", "False"],
        ["b", "y", "'@x", "0.875", "True"],
        ["c", "", "y", "0.75", "False"],
    ]


def test_predictions_per_graph():
    more = {"batch": np.array([0, 0, 1]), "graph_y": np.array([1, 0]), "class_names": ["a", "b"]}
    graph, logits = Graph(EDGES, np.ones(3), **more), np.array([[0, 1.0, 0], [0, 0, 1]])
    rows = written(
        predictions_csv, Trace(graph, (), logits, per_graph=True), np.array([True, False, True])
    )
    assert rows[1:] == [["0", "b", "b", "1", "False"], ["1", "a", "Class 2", "1", "True"]]
    alone = Trace(batches.member(graph, 1), (), logits[1:], per_graph=True)
    assert written(predictions_csv, alone, np.array([True])) == [rows[0], rows[2]]


def test_no_predictions():
    with pytest.raises(InputError, match="no predictions"):
        written(predictions_csv, Trace(Graph(EDGES, np.ones(3)), (), None), None)
