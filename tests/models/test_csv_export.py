import csv
import io
from functools import partial
from types import SimpleNamespace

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


@pytest.mark.parametrize("kind", ["logits", "one logit"])
def test_predictions(kind):
    graph = Graph(EDGES, np.ones(3), [0, 1, -1], node_ids=["=1", "b", "c"], class_names=["@x", "y"])
    p = np.array([[0.75, 0.25], [0.875, 0.125], [0.25, 0.75]])
    logits = {"logits": np.log(p) + 3, "one logit": np.diff(np.log(p))}[kind]
    assert written(predictions_csv, Trace(graph, (), logits), np.array([False, True, False])) == [
        ["node", "true_class", "predicted_class", "probability", "held_out"],
        ["'=1", "'@x", "'@x", "0.75", "False"],
        ["b", "y", "'@x", "0.875", "True"],
        ["c", "", "y", "0.75", "False"],
    ]


def test_predictions_per_graph():
    more = {"batch": np.array([0, 0, 1]), "graph_y": np.array([1, 0]), "class_names": ["a", "b"]}
    graph, logits = Graph(EDGES, np.ones(3), **more), np.array([[0, 99.0, 0], [0, 0, 99]])
    rows = written(
        predictions_csv, Trace(graph, (), logits, per_graph=True), np.array([True, False, True])
    )
    assert rows[1:] == [["0", "b", "b", "1", "False"], ["1", "a", "Class 2", "1", "True"]]
    alone = Trace(batches.member(graph, 1), (), logits[1:], per_graph=True)
    assert written(predictions_csv, alone, np.array([True])) == [rows[0], rows[2]]


def test_one_layer_and_head():
    alpha = np.array([[1, 0.5], [0.25, 0.75], [1, 1]])
    layer = LayerTrace(EDGES, alpha, 3)
    trace = Trace(Graph(EDGES, np.ones(3)), (layer, layer), None)
    for head, expected in ((1, alpha[:, 1]), ("mean", alpha.mean(axis=1))):
        _, *rows = written(partial(attention_csv, layer=1, head=head), trace)
        assert [(*row[:2], float(row[4])) for row in rows] == [
            ("1", str(head), a) for a in expected
        ]
    for choice in ({"layer": 2}, {"head": 2}):
        with pytest.raises(InputError, match="from 0 to 1"):
            attention_csv(trace, file := io.StringIO(), **choice)
        assert not file.getvalue()


def test_long_ids_make_more_pieces_and_not_larger_ones():
    edges = np.zeros((2, 500), int)
    graph = Graph(edges, np.ones(1), node_ids=["x" * 20_000])
    trace = Trace(graph, (LayerTrace(edges, np.ones((500, 1)), 1),), None)
    sizes = []
    attention_csv(trace, SimpleNamespace(write=lambda text: sizes.append(len(text))))
    assert max(sizes) <= csv_export.CHUNK < sum(sizes) / 10


def test_values_and_labels_with_names_in_a_batch():
    targets = np.array([[1, 0], [np.nan, 1], [0, 0]])
    graph = Graph(
        EDGES, np.ones(3), names=["C", "=N", "O"], targets=targets, batch=np.array([0, 0, 1])
    )
    output, rows = np.array([[0.0, 3], [2, 0]]), np.array([1, 2])
    header, first, second = written(
        predictions_csv, Trace(graph, (), output, "values", rows=rows), None
    )
    assert ",".join(header[:7]) == "graph,node,name,true_0,predicted_0,error_0,true_1"
    assert (",".join(first), second[:3]) == ("0,1,'=N,,0,,1,3,2,False", ["1", "0", "O"])
    header, first, _ = written(predictions_csv, Trace(graph, (), output, "labels", rows=rows), None)
    assert (header[5], first[5], first[7]) == ("probability_0", "0.5", "1")


def test_no_predictions():
    with pytest.raises(InputError, match="no predictions"):
        written(predictions_csv, Trace(Graph(EDGES, np.ones(3)), (), None), None)
