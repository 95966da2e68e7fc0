import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import block_graph, random_graph
from scipy import sparse, special

import gatviz
from gatviz.analysis.metrics import accuracy
from gatviz.core.scaling import Scaling
from gatviz.core.split import split_of


def held_out_accuracy(graph, network):
    return accuracy(network.run(graph), network.unseen(graph)).value


def test_the_seed_decides_the_result():
    graph = block_graph(60)
    first, again, other = (
        gatviz.train(graph, epochs=5, seed=s).run(graph).logits for s in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_number_of_epochs_runs_exactly_that_many():
    epochs = []
    network = gatviz.train(block_graph(40), epochs=7, patience=1, progress=epochs.append)
    assert [epoch.number for epoch in epochs] == list(range(8))
    assert network is epochs[-1].network


def test_early_stopping_ends_and_returns_a_network_near_the_best():
    epochs, graph = [], random_graph(n=300, edges=500)
    network = gatviz.train(graph, patience=30, progress=epochs.append)
    best = max(epoch.validation.accuracy for epoch in epochs)
    assert len(epochs) < 300
    last = gatviz.train(graph, epochs=epochs[-1].number)
    assert accuracy(last.run(graph), split_of(graph).validation).value < best - 0.02
    assert accuracy(network.run(graph), split_of(graph).validation).value >= best - 0.02


def test_on_unbalanced_classes_the_epochs_of_least_loss_are_kept():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 6))
    graph, epochs = gatviz.Graph([], x, x[:, 0] + 2 * rng.standard_normal(400) > 2.2), []
    gatviz.train(graph, "features", patience=20, progress=epochs.append)
    losses = [epoch.validation.loss for epoch in epochs]
    assert losses[-1] < min(losses[:-1]) + 0.005
    assert len(epochs) <= np.argmin(losses[:-1]) + 21


def test_each_epoch_reports_its_own_network_s_scores_without_dropout():
    graph, epochs = block_graph(80), []
    gatviz.train(graph, dropout=0.7, patience=4, progress=epochs.append)
    for epoch in epochs:
        logits = epoch.network.run(graph).logits
        for score, mask in zip((epoch.train, epoch.validation), split_of(graph), strict=False):
            y, log_p = graph.y[mask], special.log_softmax(logits[mask], axis=1)
            assert score.accuracy == (log_p.argmax(axis=1) == y).mean()
            assert score.loss == pytest.approx(-log_p[np.arange(len(y)), y].mean(), rel=1e-4)


def test_neither_watching_nor_the_number_of_cores_changes_the_network(monkeypatch):
    monkeypatch.setattr("gatviz.core.parallel.PARALLEL_FROM", 0)
    monkeypatch.setattr("gatviz.core.parallel.CACHED_VALUES", 500)
    graph, logits = block_graph(60), []
    for cores, progress in ((1, None), (3, lambda epoch: None)):
        monkeypatch.setattr("gatviz.core.parallel.CORES", cores)
        logits.append(gatviz.train(graph, epochs=3, progress=progress).run(graph).logits)
    np.testing.assert_array_equal(*logits)


def test_a_skip_path_keeps_a_node_s_own_features_among_unlike_neighbours():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 2))
    graph = gatviz.Graph(rng.integers(0, 300, (2, 3000)), x, x[:, 0] > 0)
    without, with_skip = (
        held_out_accuracy(graph, gatviz.train(graph, "uniform", epochs=40, skip=skip))
        for skip in (False, True)
    )
    assert without < 0.7 < 0.9 < with_skip


def test_test_labels_have_no_effect_on_training():
    graph = block_graph(80)
    masks = dict(zip(("train_mask", "val_mask", "test_mask"), split_of(graph), strict=True))
    scrambled = np.where(masks["test_mask"], (graph.y + 1) % 4, graph.y)
    a, b = (gatviz.Graph(graph.edge_index, graph.x, y, **masks) for y in (graph.y, scrambled))
    logits = [gatviz.train(g, patience=5).run(graph).logits for g in (a, b)]
    np.testing.assert_array_equal(*logits)


def test_features_only_ignores_the_edges():
    graph = block_graph(40)
    network = gatviz.train(graph, "features", epochs=3)
    bare = gatviz.Graph([], graph.x, graph.y)
    np.testing.assert_array_equal(network.run(graph).logits, network.run(bare).logits)


@pytest.mark.parametrize("kind", ["gat", "gatv2"])
def test_columns_of_very_different_sizes_train_as_well_as_tidy_ones(kind):
    tidy = block_graph(300)
    x = tidy.x.astype(float) * [1e-6, 1, 1e4, 1e9, 1e200, 1, 1e5, 1] + [
        0,
        2000,
        0,
        0,
        0,
        -7,
        1e8,
        0,
    ]
    wild = gatviz.Graph(tidy.edge_index, x, tidy.y)
    scores = [held_out_accuracy(g, gatviz.train(g, kind, epochs=60)) for g in (tidy, wild)]
    assert scores[0] > 0.85
    assert scores[1] == pytest.approx(scores[0], abs=0.02)


def test_word_counts_become_shares_and_stay_sparse():
    counts = np.random.default_rng(0).poisson(0.08, (50, 200))
    counts[0] = 0
    for x in (counts, sparse.csr_matrix(counts)):
        graph = gatviz.Graph([], x)
        scaled = Scaling.fit(graph.x).apply(graph)
        assert sparse.issparse(scaled)
        np.testing.assert_allclose(scaled.sum(axis=1), counts.any(axis=1), rtol=1e-6)


def test_a_price_among_one_hot_columns_does_not_drown_them():
    x = np.column_stack([np.eye(60), np.linspace(1e5, 2e5, 60)])
    graph = gatviz.Graph([], sparse.csr_array(x))
    scaled = Scaling.fit(graph.x).apply(graph)
    assert sparse.issparse(scaled)
    np.testing.assert_allclose(scaled.toarray()[:, :60], np.eye(60) * np.arcsinh(1), rtol=1e-6)
    assert 0.5 < scaled.toarray()[:, 60].std() < 1


@pytest.mark.parametrize(
    "column",
    [
        lambda z: np.append(40 + 10 * z[:-1], 999_999),
        lambda z: np.exp(2 * z),
        lambda z: 0.45 + 0.01 * z,
        lambda z: z > 0,
    ],
)
@pytest.mark.parametrize("categories", [0, 40])
@pytest.mark.lengthy
def test_a_telling_column_is_found_despite_outliers_tails_and_one_hot_neighbours(
    column, categories
):
    rng = np.random.default_rng(0)
    z = rng.standard_normal(500)
    one_hot = rng.integers(0, 40, (500, 1)) == np.arange(categories)
    graph = gatviz.Graph([], np.column_stack([column(z), one_hot]), z > 0)
    assert held_out_accuracy(graph, gatviz.train(graph, "features")) >= 0.88


def test_the_split_is_stratified_and_skips_unlabelled_nodes():
    y = np.repeat([0, 1, -1], [100, 20, 30])
    split = split_of(gatviz.Graph([], np.ones(150), y))
    assert [np.bincount(y[mask]).tolist() for mask in split] == [[60, 12], [20, 4], [20, 4]]


@given(st.lists(st.booleans(), min_size=3, max_size=3))
def test_given_masks_are_kept_and_the_parts_never_overlap(given_masks):
    parts = {"train_mask": 0, "val_mask": 1, "test_mask": 2}
    masks = {
        k: np.arange(60) % 5 == v for (k, v), g in zip(parts.items(), given_masks, strict=True) if g
    }
    split = split_of(random_graph(n=60, **masks))
    assert np.sum(split, axis=0).max() == 1
    assert all(mask.any() for mask in split)
    for name, mask in masks.items():
        np.testing.assert_array_equal(split[parts[name]], mask)


def test_accuracy_never_counts_a_node_that_training_saw():
    everything = np.ones(40, bool)
    graph = block_graph(40, train_mask=np.arange(40) < 30, test_mask=everything)
    network = gatviz.train(graph, epochs=1)
    np.testing.assert_array_equal(network.unseen(graph), np.arange(40) >= 30)


@pytest.mark.parametrize(
    "graph",
    [
        gatviz.Graph([], [[1.0]], [0]),
        gatviz.Graph([], np.ones((6, 2)), [0, 1] * 3),
        gatviz.Graph([[0, 1, 2], [0, 1, 2]], np.zeros((3, 40)), [0, 0, 0]),
        gatviz.Graph([[0], [1]], [[1e308], [-1e308]], [0, 1]),
        random_graph(n=80, classes=40),
    ],
)
def test_odd_graphs_train_to_finite_logits(graph):
    assert np.isfinite(gatviz.train(graph, patience=3).run(graph).logits).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kind": "gcn"}, "kind must be one of gat, gatv2"),
        ({"layers": 5}, "layers must be a whole number from 1 to 4"),
        ({"heads": 2.5}, "heads must be a whole number"),
        ({"skip": "no"}, "skip must be True or False"),
        ({"dropout": 1}, "dropout must be a number"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(gatviz.InputError, match=message):
        gatviz.train(random_graph(), **arguments)


def test_no_labels_is_a_clear_error():
    with pytest.raises(gatviz.InputError, match="needs labels"):
        gatviz.train(gatviz.Graph([], np.ones(3)))


def test_without_labels_the_error_offers_the_columns_that_could_serve(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\ne,f\n")
    rows = (f"{node},{'left' if node < 'd' else 'right'}" for node in "abcdef")
    (tmp_path / "nodes.csv").write_text("\n".join(["id,shelf", *rows]))
    with pytest.raises(gatviz.InputError, match="label=, such as 'shelf'"):
        gatviz.train(gatviz.load(tmp_path / "edges.csv", tmp_path / "nodes.csv"))
