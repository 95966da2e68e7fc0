import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import block_graph, graphs, in_float64, random_graph
from scipy.special import logit, softmax

import gatviz
from gatviz.analysis import effects
from gatviz.analysis.effects import Cutter
from gatviz.core.trace import AS_TRAINED, Conditions


def by_cutting(model, why, conditions=AS_TRAINED, x=None):
    """Each edge's effect, from a run of the whole graph without it."""
    graph, predicted = why.trace.graph, why.trace.predicted[why.node]

    def odds(graph):
        return logit(softmax(model.run(graph, conditions, x).logits[why.node])[predicted])

    return [
        np.nan if j == i else odds(graph) - odds(graph.without_edges([(j, i)]))
        for j, i in why.edge_index.T
    ]


@given(graphs, st.integers(1, 4), st.sampled_from(["gat", "gatv2"]), st.integers(0, 99))
def test_every_effect_is_what_the_cut_does_to_the_whole_graph(graph, depth, kind, pick):
    graph = gatviz.Graph(graph.edge_index, graph.x, graph.y, class_names="abc")
    model = in_float64(graph, kind=kind, layers=depth, heads=2)
    cutter = Cutter(model, model.run(graph))
    why = cutter.explain(pick % graph.n)
    assert cutter.field(why.node) is not None
    assert why.effect == pytest.approx(by_cutting(model, why), abs=1e-6, nan_ok=True)


def test_effects_follow_temperature_mutes_noise_and_earlier_cuts(monkeypatch):
    monkeypatch.setattr(effects, "WORK_PER_RUN", 40)
    whole = block_graph(40, degree=4)
    graph, model = whole.without_edges([whole.edge_index[:, 0]]), in_float64(whole, heads=2)
    conditions = Conditions(0.3, muted=frozenset({(0, 1)}))
    x = np.random.default_rng(0).normal(size=graph.x.shape)
    cutter = Cutter(model, model.run(graph, conditions, x), conditions, x)
    why = cutter.explain(whole.edge_index[0, 0])
    assert why.effect == pytest.approx(by_cutting(model, why, conditions, x), abs=1e-6, nan_ok=True)


def test_a_hub_has_its_largest_flows_measured_and_says_so():
    spokes = np.arange(1, 401)
    x = np.random.default_rng(0).normal(size=(401, 3))
    graph = gatviz.Graph([spokes, spokes * 0], x, np.arange(401) % 2)
    why = gatviz.explain(graph, in_float64(graph), 0)
    edges = why.edges.query("source != target")
    assert edges.effect.notna().tolist() == [True] * 300 + [False] * 100
    assert edges.flow.is_monotonic_decreasing
    assert "Of 400 possible cuts, the 300 with most flow were made." in why.notes


def test_a_node_is_a_position_or_an_id():
    graph = random_graph(node_ids=[str(11 - k) for k in range(12)])
    model = in_float64(graph)
    assert gatviz.explain(graph, model, np.int64(2)).node == 2
    why = gatviz.explain(graph, model, "2")
    assert why.node == 9
    assert list(why.edges) == ["source", "target", "flow", "effect"]
    assert ((why.edges.source == "2") & (why.edges.target == "2")).sum() == 1
    for node in (12, -1, "x", 1.5, True, None):
        with pytest.raises(gatviz.InputError, match="node"):
            gatviz.explain(graph, model, node)


def test_a_recording_has_flow_only():
    graph = random_graph()
    trace = in_float64(graph).run(graph)
    why = gatviz.explain(graph, [(k.edge_index, k.alpha) for k in trace.layers], 0)
    assert why.edges.flow.sum() == pytest.approx(2)
    assert why.edges.effect.isna().all()
    assert "No effect was measured" in repr(why)


def test_a_network_with_skip_paths_says_that_flow_misses_them():
    graph = block_graph(40)
    for skip in (False, True):
        why = gatviz.explain(graph, gatviz.train(graph, epochs=1, skip=skip), 0)
        assert any("skip paths" in note for note in why.notes) == skip
