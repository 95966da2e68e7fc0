from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import block_graph, dense_alpha, graphs, in_float64, random_graph
from threadpoolctl import threadpool_info

import gatviz
from gatviz.core.functional import Dropout, edge_softmax
from gatviz.core.loss import Examples, cross_entropy
from gatviz.core.scorers import SCORERS
from gatviz.core.trace import Conditions

kinds = st.sampled_from(list(SCORERS))


@given(graphs, st.floats(1e-300, 1e300), st.sampled_from([1, 1e4, 1e37]))
def test_softmax_rows_sum_to_one_at_any_temperature_and_score(graph, temperature, size):
    scores = np.random.default_rng(0).uniform(-size, size, (2, len(graph.edges))).astype("f4")
    alpha = edge_softmax(graph.edges, scores, temperature)
    assert (alpha >= 0).all()
    np.testing.assert_allclose(graph.edges.row_sum(alpha), 1, rtol=1e-5)


@given(graphs, kinds, st.integers(1, 4))
def test_renumbering_the_nodes_changes_nothing(graph, kind, layers):
    network = in_float64(graph, kind=kind, layers=layers, heads=2, hidden=3)
    order = np.random.default_rng(0).permutation(graph.n)
    renumbered = gatviz.Graph(order.argsort()[graph.edge_index], graph.x[order], graph.y[order])
    trace, other = network.run(graph), network.run(renumbered)
    assert len(trace.layers) == layers
    np.testing.assert_allclose(other.logits, trace.logits[order], atol=1e-9)


@given(graphs, kinds, st.integers(1, 4), st.booleans())
def test_the_receptive_field_gives_the_whole_graph_s_logits(graph, kind, layers, skip):
    network = in_float64(graph, kind=kind, layers=layers, heads=2, hidden=3, skip=skip)
    mask = np.arange(graph.n) % 3 == 0
    batch = Examples(graph, network, mask)
    logits, _ = network.forward(batch.edges, batch.x)
    np.testing.assert_allclose(logits, network.run(graph).logits[mask], atol=1e-9)


@pytest.mark.parametrize("kind", SCORERS)
@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("rate", [0, 0.4])
@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize("cached_values", [20, 10**6])
def test_gradients_match_finite_differences(kind, layers, rate, skip, cached_values, monkeypatch):
    monkeypatch.setattr("gatviz.core.parallel.CACHED_VALUES", cached_values)
    graph = random_graph()
    network = in_float64(graph, kind=kind, layers=layers, heads=2, hidden=3, skip=skip)
    batch = Examples(graph, network, np.arange(graph.n) % 2 == 1)

    def loss_and_gradients():
        dropout = Dropout(rate, np.random.default_rng(0))
        logits, backward = network.differentiate(batch.edges, batch.x.astype(float), dropout)
        score, d_logits = cross_entropy(logits, batch.y)
        return score.loss, backward(d_logits)

    rng = np.random.default_rng(0)
    for layer, gradients in zip(network.layers, loss_and_gradients()[1], strict=True):
        for weight, gradient in zip(layer.weights, gradients, strict=True):
            step = 1e-7 * rng.standard_normal(weight.shape)
            weight += step
            above = loss_and_gradients()[0]
            weight -= 2 * step
            below = loss_and_gradients()[0]
            weight += step
            assert (above - below) / 2 == pytest.approx(
                (gradient * step).sum(), rel=1e-4, abs=1e-14
            )


@pytest.mark.parametrize("kind", ["gat", "gatv2"])
def test_threads_and_small_pieces_give_the_same_result(kind, monkeypatch):
    graph = block_graph(200)
    network = in_float64(graph, kind=kind, heads=5, skip=True)

    def gradients():
        logits, backward = network.differentiate([graph.edges] * 2, network.inputs(graph))
        return np.concatenate([part.ravel() for layer in backward(logits) for part in layer])

    whole, whole_gradients = network.run(graph), gradients()
    monkeypatch.setattr("gatviz.core.parallel.PARALLEL_FROM", 0)
    monkeypatch.setattr("gatviz.core.parallel.CORES", 3)
    monkeypatch.setattr("gatviz.core.parallel.CACHED_VALUES", 100)
    pieces = network.run(graph)
    np.testing.assert_allclose(gradients(), whole_gradients, atol=1e-9)
    np.testing.assert_allclose(pieces.logits, whole.logits, atol=1e-12)
    np.testing.assert_allclose(pieces.layers[0].alpha, whole.layers[0].alpha, atol=1e-12)


@pytest.mark.parametrize("kind", SCORERS)
def test_a_layer_in_two_halves_gives_the_same_result(kind, monkeypatch):
    graph = block_graph(60)
    network = in_float64(graph, kind=kind, layers=3, heads=5, skip=True)
    conditions = Conditions(0.5, muted=frozenset({(0, 1), (0, 2), (1, 4)}))
    whole, threads = network.run(graph, conditions), threadpool_info()
    monkeypatch.setattr("gatviz.core.heads.HALVES_FROM", 0)
    halves = network.run(graph, conditions)
    np.testing.assert_allclose(halves.logits, whole.logits, atol=1e-12)
    np.testing.assert_allclose(halves.layers[1].alpha, whole.layers[1].alpha, atol=1e-12)
    assert threadpool_info() == threads


def test_rows_are_targets_and_an_isolated_node_attends_to_itself():
    graph = gatviz.Graph([[0], [1]], [[1.0], [2], [3]], node_ids=["from", "to", "alone"])
    frame = in_float64(graph, kind="uniform", layers=1, heads=1).run(graph).to_frame()
    assert list(frame.columns) == ["layer", "head", "source", "target", "alpha"]
    assert frame[["source", "target", "alpha"]].values.tolist() == [
        ["from", "from", 1],
        ["from", "to", 0.5],
        ["to", "to", 0.5],
        ["alone", "alone", 1],
    ]


def test_temperature_is_the_same_as_dividing_a():
    graph = random_graph()
    network = in_float64(graph)
    divided = replace(network, layers=tuple(replace(k, a=k.a / 0.3) for k in network.layers))
    np.testing.assert_allclose(gatviz.trace(graph, network, 0.3).logits, divided.run(graph).logits)


def test_forcing_uniform_is_a_plain_mean():
    graph = block_graph(40)
    layer = in_float64(graph).run(graph, Conditions(uniform=True)).layers[0]
    np.testing.assert_allclose(layer.alpha.T, [1 / graph.edges.degree[layer.edge_index[1]]] * 8)


@given(graphs, kinds, st.integers(0, 2), st.booleans())
def test_one_head_s_alpha_is_that_of_the_whole_pass(graph, kind, layer, skip):
    network = in_float64(graph, kind=kind, layers=4, heads=3, hidden=2, skip=skip)
    conditions = Conditions(0.4, muted=frozenset({(0, 1)}))
    whole = network.run(graph, conditions).layers[layer].alpha
    np.testing.assert_allclose(network.head_alpha(graph, layer, 2, conditions), whole[:, 2])


@pytest.mark.parametrize("skip", [False, True])
def test_a_muted_head_is_one_with_no_messages(skip):
    graph = random_graph()
    network = in_float64(graph, heads=3, skip=skip)
    muted = network.run(graph, Conditions(muted=frozenset({(0, 1)})))
    before = dense_alpha(network.run(graph).layers[0], graph.n)
    network.layers[0].W[:, :, 1] = 0
    np.testing.assert_allclose(muted.logits, network.run(graph).logits)
    np.testing.assert_allclose(dense_alpha(muted.layers[0], graph.n), before)


@pytest.mark.parametrize("temperature", [0, -1, float("nan"), "1"])
def test_a_bad_temperature_is_refused(temperature):
    graph = random_graph()
    with pytest.raises(gatviz.InputError, match="temperature must be"):
        gatviz.trace(graph, in_float64(graph), temperature)


def test_a_graph_with_other_columns_is_refused():
    network = gatviz.train(random_graph(features=2, feature_names=["age", "pay"]), epochs=1)
    with pytest.raises(gatviz.InputError, match="trained on 2 features; the graph has 3"):
        gatviz.trace(random_graph(features=3), network)
    with pytest.raises(gatviz.InputError, match="feature 0 is 'age', but this graph's is 'rent'"):
        gatviz.trace(random_graph(features=2, feature_names=["rent", "pay"]), network)
