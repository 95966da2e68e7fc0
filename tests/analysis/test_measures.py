import numpy as np
import pytest
from hypothesis import given
from samples import dense_alpha, graphs, in_float64, random_graph
from scipy import sparse, stats

from gatviz.analysis import measures
from gatviz.analysis.metrics import Accuracy
from gatviz.analysis.worked import work_through
from gatviz.core.cells import Cells
from gatviz.core.noise import noise_like, with_noise
from gatviz.core.trace import Conditions


@given(graphs)
def test_cells_sum_repeated_edges_and_entropy_matches_scipy(graph):
    layer = in_float64(graph, heads=2).run(graph).layers[0]
    cells, expected = Cells(layer.edge_index, graph.n), dense_alpha(layer, graph.n)
    alpha = cells.values(layer.alpha)
    np.testing.assert_allclose(alpha, expected[:, cells.target, cells.source])
    bits = stats.entropy(expected, base=2, axis=2)
    np.testing.assert_allclose(measures.entropy(alpha, cells.degree), bits, atol=1e-9)


def test_an_empty_row_has_no_entropy():
    bits = measures.entropy(np.array([[0.5, 0.5, 1]]), np.array([0, 2, 0, 1, 0]))
    assert bits.tolist() == [[0, 1, 0, 0, 0]]


@pytest.mark.parametrize(("right", "n"), [(0, 5), (6, 6), (45, 48), (830, 1000)])
def test_the_interval_is_wilson_s(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert Accuracy(np.arange(n) < right).interval == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("wins", "losses"), [(5, 0), (6, 0), (20, 10), (20, 8), (3, 14), (1, 1)])
def test_a_difference_is_mcnemar_s(wins, losses):
    ours = np.repeat([True, False, True], [wins, losses, 50])
    theirs = np.repeat([False, True, True], [wins, losses, 50])
    expected = stats.binomtest(wins, wins + losses).pvalue < 0.05
    assert Accuracy(ours).differs_from(Accuracy(theirs)) == expected


@given(graphs)
def test_any_gat_head_ranks_neighbours_alike_for_every_node(graph):
    simple = type(graph)(np.unique(graph.edge_index, axis=1), graph.x)
    layer = in_float64(simple, heads=1).run(simple).layers[0]
    assert measures.rank_agreement(Cells(layer.edge_index, graph.n), layer.alpha[:, 0]) == 1


def test_opposite_rankings_do_not_agree():
    cells = Cells(np.array([[0, 1, 0, 1], [0, 0, 1, 1]]), 2)
    assert measures.rank_agreement(cells, np.array([0.9, 0.1, 0.2, 0.8])) == 0


def test_noise_follows_each_column_s_own_spread():
    x = (np.random.default_rng(0).random((4000, 3)) < 0.2) * np.float32([1, 1000, 0])
    for form in (x, sparse.csr_array(x)):
        added = with_noise(form, noise_like(form), 0.5) - x
        np.testing.assert_allclose(added.std(axis=0), 0.5 * x.std(axis=0), rtol=0.05)


@pytest.mark.parametrize("kind", ["gat", "gatv2"])
@pytest.mark.parametrize("k", [0, 1])
def test_the_worked_numbers_are_the_network_s(kind, k):
    graph, conditions = random_graph(), Conditions(0.7, muted=frozenset({(0, 0)}))
    network = in_float64(graph, kind=kind, heads=2)
    trace, head = network.run(graph, conditions, graph.x), 1 - k
    work = work_through(network, graph, graph.x, conditions, k, head, 3)
    row = trace.layers[k].edge_index[1] == 3
    np.testing.assert_array_equal(work.sources, trace.layers[k].edge_index[0, row])
    np.testing.assert_allclose(work.alpha, trace.layers[k].alpha[row, head])
    if k == 1:
        np.testing.assert_allclose(work.total, trace.logits[3])
