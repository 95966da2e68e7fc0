"""What the built-in scenes are there to show, and what their captions say."""

import numpy as np
import pytest

from gatviz.data.scenes import FAMILIES
from gatviz.lessons.facts import measure
from gatviz.state.state import State


def mean_of(fact, **settings):
    state = State()
    assert not state.apply(settings)
    return np.mean([measure(fact, state.snapshot()) for state.seed in range(20)])


@pytest.mark.parametrize("heads", range(1, 9))
def test_attention_beats_both_baselines_by_ten_points(heads):
    rivals = max(mean_of("plain_mean"), mean_of("features_alone"))
    assert mean_of("accuracy", heads=heads) > rivals + 0.10


def test_accuracy_falls_with_noise():
    scores = [mean_of("accuracy", noise=noise) for noise in (0.3, 0.6, 1.2, 2)]
    assert (np.diff(scores) < 0).all()


@pytest.mark.parametrize("head", range(4))
def test_temperature_runs_from_one_neighbour_to_a_plain_mean(head):
    assert mean_of("sharp_rows", temperature=0.01, head=head) >= 0.8
    assert mean_of("evenness", temperature=20, head=head) > 0.98


def test_the_network_takes_little_from_unreliable_nodes():
    assert mean_of("unreliable_attention", head=-1) < mean_of("unreliable_in_mean") / 2


def test_more_heads_are_not_always_more_accurate():
    assert (np.diff([mean_of("accuracy", heads=heads) for heads in range(1, 9)]) <= 0).any()


def test_attention_gains_nothing_on_plain_communities():
    assert mean_of("accuracy", graph="plain") < mean_of("plain_mean", graph="plain") + 0.01


def test_one_gatv2_head_solves_the_lookup_and_one_gat_head_cannot():
    assert mean_of("accuracy", graph="lookup", kind="gatv2", heads=1) >= 0.99
    assert mean_of("accuracy", graph="lookup", kind="gat", heads=1) < 0.4


@pytest.mark.parametrize("name", FAMILIES)
def test_no_graph_that_is_shown_was_trained_on(name):
    family = FAMILIES[name]
    shown = [family.scene(seed) for seed in range(300)]
    union, _ = family.training_set()
    trained = {x.tobytes() for x in np.split(union.x, family.training_graphs)}
    assert not trained & {graph.x.tobytes() for graph in shown}


@pytest.mark.parametrize("mixing", [0, 0.15, 0.5, 1])
def test_mixing_is_the_share_of_edges_between_classes(mixing):
    graph = FAMILIES["communities"].scene(0, mixing)
    assert np.not_equal(*graph.y[graph.edge_index]).mean() == pytest.approx(mixing, abs=0.005)


def test_karate_learns_the_split_from_four_members():
    state = State.showing("karate")
    view = state.snapshot()
    assert view.graph.class_names == ["Mr. Hi", "Officer"]
    assert (view.roles.training.sum(), view.held_out.sum(), state.noise) == (4, 30, 0)
    assert state.accuracy > 0.85


def test_the_datasets_captions(data_folder):
    wisconsin, minesweeper = (
        State.showing(name).source().graph for name in ("wisconsin", "minesweeper")
    )
    assert np.not_equal(*wisconsin.y[wisconsin.edge_index]).mean() > 0.5
    assert (minesweeper.y == minesweeper.class_names.index("No mine")).mean() > 0.75
