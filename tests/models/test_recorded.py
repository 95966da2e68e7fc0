import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gatviz.core import batches
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph, Types
from gatviz.core.trace import Conditions
from gatviz.data import limits
from gatviz.models.csv_export import attention_csv
from gatviz.models.recorded.recording import is_attention_table, read_csv, recorded

TABLE = "layer,head,source,target,alpha\n0,0,a,b,0.25\n0,0,b,b,0.75\n0,0,a,a,1\n"


def attention(n=30, heads=2, seed=0):
    """Random edges, some of them twice, followed by self-loops."""
    rng = np.random.default_rng(seed)
    source, step = rng.integers(n, size=4 * n), rng.integers(1, n, size=4 * n)
    edge_index = np.hstack([[source, (source + step) % n], [np.arange(n)] * 2])
    weights, sums = rng.random((5 * n, heads)) + 0.1, np.zeros((n, heads))
    np.add.at(sums, edge_index[1], weights)
    return edge_index, (weights / sums[edge_index[1]]).astype(np.float32)


def assert_same_layers(a, b):
    for ours, theirs in zip(a.layers, b.layers, strict=True):
        assert_array_equal(ours.edge_index, theirs.edge_index)
        assert_array_equal(ours.alpha, theirs.alpha)


def as_csv(trace):
    attention_csv(trace, file := io.StringIO())
    return file.getvalue().encode()


def test_shapes_of_alpha():
    index, alpha = attention(heads=1)
    model = recorded(
        [(index, alpha[:, 0]), (index.tolist(), alpha), (tuple(index), alpha[..., None])]
    )
    for layer in model.run(model.graph()).layers:
        assert_array_equal(layer.edge_index, index)
        assert_array_equal(layer.alpha, alpha)


@pytest.mark.torch
def test_tensors_from_a_transformer_layer():
    torch, nn = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.nn")
    conv, index = nn.TransformerConv(3, 2, heads=2), torch.tensor(attention()[0])
    out, pair = conv(torch.randn(30, 3), index, return_attention_weights=True)
    model = recorded(pair, out)
    trace = model.run(model.graph())
    assert_array_equal(trace.layers[0].alpha, pair[1].detach())
    assert_array_equal(trace.logits, out.detach())
    assert_allclose(recorded([(index, pair[1].bfloat16())]).layers[0].alpha, pair[1].detach(), 0.01)


@given(st.lists(st.text("=+-@'\"\t\n ,;#3a東", max_size=4), min_size=2, max_size=8, unique=True))
@example(["=1+1", "-3", "'-3", "'x", "'=x", "007", "7", "NA", "東京", " a", "a ", "a", "", "\rb"])
def test_any_ids_survive_the_csv_and_the_frame(ids):
    layers = [attention(len(ids)), attention(len(ids), heads=1, seed=1)]
    graph = Graph(layers[0][0], np.ones(len(ids)), node_ids=ids)
    trace = recorded(layers).run(graph)
    model = read_csv("a.csv", as_csv(trace))
    assert_same_layers(model.run(graph), trace)
    assert_same_layers(recorded(trace.to_frame()).run(graph), trace)
    assert {node for node in ids if "\r" not in node} <= set(model.graph().node_ids)


def test_a_path_gives_back_numbered_nodes_in_order(tmp_path):
    model = recorded([attention()])
    trace = model.run(model.graph())
    (tmp_path / "a.csv").write_bytes(as_csv(trace))
    again = recorded(tmp_path / "a.csv")
    assert_same_layers(again.run(again.graph()), trace)
    assert again.graph().y is None


def test_rows_in_any_order():
    model = recorded([attention(heads=3)])
    graph = model.graph()
    frame = model.run(graph).to_frame()
    again = recorded(frame.sample(frac=1, random_state=0)).run(graph).to_frame()
    rows = [sorted(table.itertuples(index=False)) for table in (frame, again)]
    assert rows[0] == rows[1]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode(),
        ("My attention\n\n" + TABLE.replace("alpha", "Alpha")).encode(),
        gzip.compress(TABLE.encode(), mtime=0),
    ],
)
def test_the_forms_in_which_tables_are_saved(content):
    assert is_attention_table("a.csv", content)
    assert read_csv("a.csv", content).layers[0].alpha.ravel().tolist() == [0.25, 0.75, 1]


@pytest.mark.parametrize(
    "content", [b"", b"source,target\nalpha,beta\n", b"alpha\xff\x00", b"PK\x03\x04"]
)
def test_other_files_are_not_attention(content):
    assert not is_attention_table("a.csv", content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda e, a: (e[::-1], a), "swapped"),
        (lambda e, a: (e, a * (np.arange(150) % 5 < 2)[:, None] / 0.4), "weights are 0.*dropout"),
        (lambda e, a: (e[:, :120], a[:120]), "self-loops are probably missing"),
        (lambda e, a: (e[:, 40:], a[40:]), "edges are probably missing"),
        (lambda e, a: (e, np.log(a)), "raw scores"),
        (lambda e, a: (e, np.exp(a)), "raw scores"),
        (lambda e, a: (e, a.sum(axis=1)), "added up"),
        (lambda e, a: (e, a[::-1]), "another order"),
        (lambda e, a: (e[:, :120], a), "120 edges but 150 rows"),
        (lambda e, a: (e.T, a), r"expected \(2, edges\)"),
        (lambda e, a: (e - 1, a), "counted from 0"),
        (lambda e, a: (e * 10**12, a), "too many nodes"),
        (lambda e, a: (e, a * np.nan), "NaN"),
        (lambda e, a: (e, a, a), "must be a pair"),
    ],
)
def test_mistakes_are_named(spoil, message):
    with pytest.raises(InputError, match=f"Layer 1.*{message}"):
        recorded([attention(), spoil(*attention())])


@given(st.integers(2, 6), st.integers(0, 99))
def test_rounding_is_tolerated(decimals, seed):
    index, alpha = attention(seed=seed)
    assert_allclose(recorded([(index, alpha.round(decimals))]).layers[0].alpha, alpha, atol=0.006)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("0.75", "much"), "row 3: alpha is 'much'"),
        (TABLE.replace("0.75", ""), "row 3: alpha is ''"),
        (TABLE.replace("0.75", "1e99"), "row 3: alpha"),
        (TABLE.replace("alpha", "weight"), "expected columns"),
        (TABLE + "0,1,a,a,1\n", "same edges"),
        (TABLE.partition("\n")[0], "no rows"),
        (TABLE + "".join(f"{k},0,a,a,1\n" for k in range(1, 1002)), "too many layers"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_tables(text, message):
    with pytest.raises(InputError, match=message):
        read_csv("a.csv", text.encode())


def test_bad_arguments(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text(TABLE)
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    for layers, message in (
        (tmp_path / "none.csv", "Cannot read"),
        (tmp_path / "a.csv", "too many bytes"),
        ([], "no attention"),
        (3, "not int"),
    ):
        with pytest.raises(InputError, match=message):
            recorded(layers)


def test_the_wrong_graph():
    for model, message in (
        (read_csv("a.csv", TABLE.encode()), "node 'a'"),
        (recorded([attention()]), "node 29"),
        (recorded([attention(2)], np.ones((5, 2))), "5 rows"),
    ):
        with pytest.raises(InputError, match=message):
            model.run(Graph([[0], [1]], np.ones(2)))


def test_the_right_graph_with_its_nodes_in_another_order():
    index, alpha = attention(100)
    with pytest.raises(InputError, match="nodes in another order"):
        recorded([(index, alpha)]).run(Graph(99 - index, np.ones(100)))
    assert recorded([(index, alpha)], rewired=True).run(Graph(99 - index, np.ones(100))).layers


def test_an_embedding_does_not_pass_for_logits():
    index, alpha = attention()
    embedding = np.random.default_rng(0).standard_normal((30, 16))
    with pytest.raises(InputError, match="16 columns; expected 3"):
        recorded([(index, alpha)], embedding).run(Graph(index, np.ones(30), np.arange(30) % 3))


@pytest.mark.parametrize(
    ("column", "message"),
    [([0.2, 0.9, 0.5], "probabilities"), ([0, 2, 1], "like classes"), ([-1, 3, 2], "expected 3")],
)
def test_one_column_is_taken_only_for_the_logit_of_two_classes(column, message):
    index, alpha = attention(3)
    with pytest.raises(InputError, match=message):
        recorded([(index, alpha)], column).run(Graph(index, np.ones(3), [0, 1, 2]))
    trace = recorded([(index, alpha)], [-1, 3, 0.2]).run(Graph(index, np.ones(3)))
    assert trace.predicted.tolist() == [0, 1, 1]


def test_output_says_what_the_logits_are():
    index, alpha = attention(3)
    graph = Graph(index, np.ones(3), [0, 1, 1])
    for scores in ([0.2, 0.9, 0.4], [[0.8, 0.2], [0.1, 0.9], [0.6, 0.4]]):
        model = recorded(
            [(index, alpha)], scores, output="probabilities" if scores[0] == 0.2 else None
        )
        assert_allclose(model.run(graph).prediction.probabilities[:, 1], [0.2, 0.9, 0.4])
    graph = Graph(index, np.ones(3), targets=np.array([[0.5], [2], [1]]))
    assert recorded([(index, alpha)], [1, 1, 1]).run(graph).prediction.error.tolist() == [0.5, 1, 0]


def test_dense_matrices():
    matrix = np.random.default_rng(0).dirichlet(np.ones(4), (2, 4))
    graph = Graph([[0, 1], [1, 0]], np.ones(4))
    trace = recorded([matrix, matrix[0]]).run(graph)
    source, target = trace.layers[0].edge_index
    assert_array_equal(trace.layers[0].alpha.T, matrix[:, target, source])
    assert [layer.alpha.shape for layer in trace.layers] == [(16, 2), (16, 1)]
    assert trace.layers[0].dense and recorded(trace.to_frame()).run(graph).layers[0].dense
    with pytest.raises(InputError, match="swapped"):
        recorded(matrix.transpose(0, 2, 1))


def test_a_padded_batch_of_matrices():
    matrix = np.full((2, 1, 3, 3), 1 / 3)
    matrix[0] = [0.25, 0.75, 0]
    graph, model = Graph([[0], [1]], np.ones(5), batch=np.array([0, 0, 1, 1, 1])), recorded(matrix)
    assert model.run(batches.member(graph, 0)).layers[0].alpha.ravel().tolist() == [0.25, 0.75] * 2
    trace = model.run(graph)
    assert trace.layers[0].edge_index[:, 4].tolist() == [2, 2]
    again = read_csv("a.csv", as_csv(trace))
    pd.testing.assert_frame_equal(again.run(again.graph()).to_frame(), trace.to_frame(), False)


@pytest.mark.parametrize(("weight", "per_relation"), [(1.0, True), (0.5, False)])
def test_relations(weight, per_relation):
    keys = ("actor", "acts", "film"), ("actor", "directs", "film")
    types = Types(("film", "actor"), np.array([0, 1, 1]), keys, np.array([0, 0, 1]))
    graph = Graph([[1, 2, 2], [0, 0, 0]], np.ones(3), [1, -1, -1], class_names="ab", types=types)
    layer = {keys[1]: ([[1], [0]], [weight]), keys[0]: ([[0, 1], [0, 0]], [weight / 2] * 2)}
    trace = recorded([layer], [[0, 3]]).run(graph)
    assert trace.predicted.tolist() == [1, -1, -1]
    for model in (recorded(layer), recorded(trace.to_frame()), read_csv("a.csv", as_csv(trace))):
        [ours] = model.run(graph).layers
        assert ours.edge_index.tolist() == [[2, 1, 2], [0, 0, 0]]
        assert (ours.relation.tolist(), ours.per_relation) == ([1, 0, 0], per_relation)
        assert (
            model.run(model.graph()).to_frame().values.tolist() == trace.to_frame().values.tolist()
        )
    with pytest.raises(InputError, match="relation 'actor pays film' is in the graph nowhere"):
        recorded({("actor", "pays", "film"): ([[0], [0]], [1])}).run(graph)


def test_no_control_applies():
    model = recorded([attention()])
    graph = model.graph()
    assert set(model.cannot(graph)) == {"temperature", "noise", "uniform", "mute", "cut"}
    with pytest.raises(InputError, match="Temperature"):
        model.run(graph, Conditions(2))


def test_a_member_of_a_recorded_batch():
    (first, a), (second, b) = attention(3), attention(4)
    index = np.hstack([first, second + 3])
    graph = Graph(index, np.ones(7), batch=np.repeat([0, 1], [3, 4]))
    whole, member = recorded([(index, np.vstack([a, b]))], 2 * np.eye(2)), batches.member(graph, 1)
    trace = whole.run(member)
    assert (trace.per_graph, trace.logits.tolist()) == (True, [[0, 2]])
    assert_same_layers(trace, recorded([(second, b)]).run(member))
    for source in (whole.run(graph), trace):
        assert_same_layers(read_csv("a.csv", as_csv(source)).run(member), trace)


def test_logits_for_named_nodes_need_the_graph_that_orders_them():
    frame = pd.DataFrame({"source": ["b", "a"], "target": ["a", "b"], "alpha": [1.0, 1.0]})
    with pytest.raises(InputError, match="pass the graph too"):
        recorded(frame, np.eye(2)).graph()
