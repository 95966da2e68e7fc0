import numpy as np
import pytest
from samples import block_graph

import gatviz
from gatviz.core.network import Network
from gatviz.state.settings import Edit
from gatviz.state.state import State


@pytest.fixture
def passes(monkeypatch):
    """The kind of each network that runs from now on."""
    kinds, run = [], Network.run
    monkeypatch.setattr(Network, "run", lambda *a, **k: kinds.append(a[0].kind) or run(*a, **k))
    return kinds


def everything(state):
    view = state.snapshot()
    return view.accuracy, view.baseline_accuracy, view.arrangement.positions, view.model


def test_only_stale_stages_run_again(passes):
    state = State()
    *_, positions, network = everything(state)
    for changes, expected in [
        ({"focus": 3, "head": 2}, []),
        ({"temperature": 2.0}, ["gat"]),
        ({"noise": 1.0}, ["gat", "uniform", "features"]),
    ]:
        passes.clear()
        state.apply(changes)
        *_, positions_now, network_now = everything(state)
        assert passes == expected
        assert positions_now is positions
        assert network_now is network


def test_the_state_shows_what_the_public_functions_give():
    state = State()
    state.temperature = 0.5
    expected = gatviz.trace(gatviz.load("communities"), state.snapshot().model, 0.5)
    np.testing.assert_array_equal(state.trace.logits, expected.logits)
    assert state.accuracy == (expected.predicted == expected.graph.y).mean()


def test_noise_rescales_one_draw():
    state = State()
    none, some, more = (state.snapshot().features for state.noise in (0, 1, 2))
    np.testing.assert_allclose(more - some, some - none, atol=1e-5)
    np.testing.assert_allclose(none[:, :3], np.eye(3)[state.snapshot().graph.y], atol=1e-5)


def test_focus_survives_sliders_but_not_a_new_graph():
    state = State()
    state.apply({"focus": 5, "heads": 2, "temperature": 3, "noise": 1, "mixing": 0.5})
    assert state.snapshot().node == 5
    state.seed = 1
    assert state.focus is None


def test_a_new_graph_brings_its_defaults_unless_told_otherwise():
    state = State()
    state.graph = "lookup"
    assert (state.heads, state.noise) == (1, 0)
    state.apply({"noise": 0.0, "graph": "plain"})
    assert (state.heads, state.noise) == (4, 0)


def test_bad_values_are_refused_one_by_one():
    state = State()
    refused = state.apply(
        {"heads": 9, "temperature": 0, "noise": 1.5, "focus": -1, "graph": "/etc"}
    )
    assert refused == ["graph", "heads", "temperature", "focus"]
    assert state.noise == 1.5


def test_visitors_share_networks_and_nothing_else():
    one, other = State(), State()
    one.apply({"temperature": 0.1, "focus": 2})
    one.add("upload", State.showing(block_graph(20)).source())
    assert (other.temperature, other.focus) == (1, None)
    assert "upload" not in other.param.graph.objects
    assert State().snapshot().model is other.snapshot().model


def test_edits_flip_predictions_and_undo_restores_them():
    state = State()
    before = state.trace.predicted
    state.edits = (Edit("mute", 0, 0), Edit("cut", 22, 16))
    view = state.snapshot()
    assert view.graph.edge_count == 167
    assert view.flipped.any()
    np.testing.assert_array_equal(view.flipped, view.predicted != before)
    state.edits = ()
    np.testing.assert_array_equal(state.trace.predicted, before)


def test_live_training_ends_at_the_built_in_network_and_stops_with_its_settings():
    state = State()
    trained = state.trace.logits
    run = state.start_live()
    assert not np.allclose(state.trace.logits, trained)
    run.advance()
    np.testing.assert_allclose(state.trace.logits, trained, atol=1e-4)
    state.temperature = 2
    assert state.live is run
    state.heads = 2
    assert state.live is None


def test_live_training_on_a_rewired_graph_retrains_the_baselines_too():
    state = State()
    state.apply({"mixing": 1.0, "noise": 0.0})
    before = state.snapshot().baseline_accuracy["plain_mean"].value
    state.start_live()
    assert state.snapshot().baseline_accuracy["plain_mean"].value > before + 0.3


def test_a_graph_with_no_labels_is_untrained_and_has_no_accuracy():
    state = State.showing(gatviz.Graph([[0], [1]], [1, 2]))
    assert (state.accuracy, state.snapshot().is_trained, state.snapshot().predicted) == (
        None,
        False,
        None,
    )


def test_baselines_never_train_on_the_nodes_that_measure_a_given_network():
    graph = block_graph(60)
    network = gatviz.train(block_graph(60, train_mask=np.arange(60) < 20), epochs=2, heads=2)
    state = State.showing(graph, network)
    assert state.snapshot().baselines == ()
    state.panel = "matters"
    view = state.snapshot()
    assert {"heads", "kind", "train"} <= view.cannot.keys()
    assert view.held_out.sum() == 20
    assert len(view.baselines) == 3
    assert not any(
        (baseline.trained_on(graph) & view.held_out).any() for _, baseline in view.baselines
    )
