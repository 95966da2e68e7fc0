import networkx as nx
import numpy as np
import pytest
from graph_files import upload

import gatviz
from gatviz.data.structural import structural_features


def accuracy_of_nearest_mean(x, y):
    means = np.stack([x[::5][y[::5] == k].mean(axis=0) for k in np.unique(y)])
    return (np.linalg.norm(x[:, None] - means, axis=2).argmin(axis=1) == y).mean()


@pytest.mark.parametrize(("blocks", "between"), [(2, 0.02), (8, 0.004), (4, 0)])
def test_communities_can_be_told_apart_despite_stray_components(blocks, between):
    g = nx.planted_partition_graph(blocks, 100, 0.1, between, seed=0)
    n = len(g)
    g.add_edges_from((n + 2 * k, n + 2 * k + 1) for k in range(30))
    x, _ = structural_features(np.array(g.edges).T, range(n + 70))
    assert accuracy_of_nearest_mean(x[:n], np.arange(n) // 100) > 0.9


def test_features_do_not_depend_on_the_order_or_repetition_of_edges():
    edges = np.array(nx.karate_club_graph().edges).T
    x, names = structural_features(edges, range(34))
    again, _ = structural_features(np.hstack([edges[:, ::-1], edges]), range(34))
    assert np.array_equal(x, again)
    assert x.shape == (34, len(names))
    assert "log in-degree" in names


@pytest.mark.parametrize(("edges", "n"), [([], 1), ([], 5), ([[0], [0]], 1), ([[0], [1]], 2)])
def test_degenerate_graphs_get_finite_features(edges, n):
    x, _ = structural_features(np.array(edges), range(n))
    assert len(x) == n
    assert np.isfinite(x).all()


def test_a_saved_network_gives_each_node_the_same_output_however_the_files_are_sorted():
    g = nx.planted_partition_graph(3, 30, 0.3, 0.01, seed=0)
    g.add_edges_from([(90, 91), (92, 93), (93, 94), (92, 94)])
    edges = "".join(f"n{a},n{b}\n" for a, b in g.edges)
    order = np.random.default_rng(0).permutation(len(g))
    first, second = (
        upload("from,to\n" + edges, "id,label\n" + "".join(f"n{k},{k // 32}\n" for k in rows))
        for rows in (range(len(g)), order)
    )
    assert np.array_equal(first.x[order], second.x)
    network = gatviz.train(first, epochs=10)
    before, after = (gatviz.trace(graph, network).logits for graph in (first, second))
    np.testing.assert_allclose(after, before[order], atol=1e-5)


def test_the_values_that_saved_networks_depend_on_stay_the_same():
    x, _ = structural_features(np.array(nx.karate_club_graph().edges).T, range(34))
    np.testing.assert_allclose(
        x[0, [0, 2, 13, 14, 25]], [2.423, -1.29, 0.624, -1.251, 1.14], atol=1e-3
    )


def test_no_new_leaf_moves_a_whole_component():
    edges = np.array(nx.planted_partition_graph(4, 30, 0.3, 0, seed=0).edges).T
    before, _ = structural_features(edges, range(120))
    for leaf in range(100):
        after, _ = structural_features(np.hstack([edges, [[0], [120]]]), [*range(120), f"n{leaf}"])
        assert np.abs(after[:30].mean(axis=0) - before[:30].mean(axis=0)).max() < 1


def test_one_more_node_hardly_moves_the_others():
    edges = np.array(nx.planted_partition_graph(3, 50, 0.2, 0.01, seed=0).edges).T
    before, _ = structural_features(edges, range(150))
    after, _ = structural_features(np.hstack([edges + 1, [[0], [9]]]), ["new", *range(150)])
    assert np.corrcoef(before.ravel(), after[1:].ravel())[0, 1] > 0.95
