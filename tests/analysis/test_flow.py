import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import dense_alpha, graphs, in_float64, random_graph

from gatviz import Graph
from gatviz.analysis.explanation import Explanation
from gatviz.core.trace import Conditions, LayerTrace, Readout, Trace


@given(graphs, st.integers(2, 4), st.integers(0, 99))
def test_flow_is_the_product_of_the_dense_matrices(graph, depth, pick):
    trace, node = in_float64(graph, layers=depth, heads=2).run(graph), pick % graph.n
    r, expected = np.eye(graph.n)[node], np.zeros((graph.n, graph.n))
    for layer in reversed(trace.layers):
        alpha = dense_alpha(layer, graph.n).mean(axis=0)
        expected += r[:, None] * alpha
        r = r @ alpha

    why = Explanation.of_flow(trace, node)
    source, target = why.edge_index
    assert len(source) == np.count_nonzero(expected)
    assert why.flow == pytest.approx(expected[target, source])
    assert why.node_flow == pytest.approx(r)
    assert why.edges.flow.sum() == pytest.approx(depth)
    assert why.nodes.flow.sum() == pytest.approx(1)


def test_an_edge_shows_the_weight_of_the_layer_in_which_it_feeds_the_node():
    graph = Graph([[0, 1], [1, 2]], np.eye(3), [0, 1, 0])
    trace = in_float64(graph, heads=2).run(graph)
    first, last = (dense_alpha(layer, 3).mean(axis=0) for layer in trace.layers)
    why = Explanation.of_flow(trace, 2)
    alpha = dict(zip(map(tuple, why.edge_index.T), why.alpha, strict=True))
    expected = {(0, 1): first[1, 0], (1, 1): first[1, 1], (1, 2): last[2, 1], (2, 2): last[2, 2]}
    assert alpha == pytest.approx(expected)


def test_a_muted_head_carries_no_flow():
    graph, muted = random_graph(), Conditions(muted=frozenset({(0, 0)}))
    trace = in_float64(graph, layers=1, heads=2).run(graph, muted)
    expected = dense_alpha(trace.layers[0], graph.n)[1, 3]
    assert Explanation.of_flow(trace, 3, muted).node_flow == pytest.approx(expected)


def test_a_graphs_flow_starts_from_its_readout():
    graph = Graph([[0, 1], [1, 0]], np.eye(2))
    layers = (LayerTrace(graph.edge_index, np.ones((2, 1)), 2),)
    readout = Readout(np.array([[0.9], [0.1]]))
    for readouts, expected in (((), [0.5, 0.5]), ((readout,), [0.1, 0.9])):
        trace = Trace(graph, layers, None, per_graph=True, readouts=readouts)
        assert Explanation.of_flow(trace, None).node_flow == pytest.approx(expected)


def test_a_graphs_flow_starts_from_the_nodes_that_pooling_kept():
    kept = LayerTrace(np.array([[0, 1], [1, 0]]), np.ones((2, 1)), 4)
    why = Explanation.of_flow(Trace(Graph([], np.eye(4)), (kept,), None, per_graph=True), None)
    assert why.node_flow.tolist() == [0.5, 0.5, 0, 0]


def test_relations_share_a_row_by_their_weights():
    graph = Graph([[1, 2, 3], [0, 0, 0]], np.eye(4))
    alpha, relation = np.array([[0.5], [0.5], [1.0]]), np.array([0, 0, 1])
    for weights, expected in ((None, [0, 0.25, 0.25, 0.5]), ([0.2, 0.8], [0, 0.1, 0.1, 0.8])):
        weights = weights and np.array(weights)
        layer = LayerTrace(graph.edge_index, alpha, 4, "", relation, True, weights)
        why = Explanation.of_flow(Trace(graph, (layer,), None), 0)
        assert why.node_flow == pytest.approx(expected)
