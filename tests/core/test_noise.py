import tracemalloc

import numpy as np
import pytest
from samples import in_float64, random_graph
from scipy import sparse

import gatviz
from gatviz.analysis.worked import work_through
from gatviz.core import noise
from gatviz.core.arrays import dense
from gatviz.core.noise import Noisy, noise_like
from gatviz.core.trace import AS_TRAINED


def words(nodes, columns):
    x = sparse.random_array((nodes, columns), density=0.02, dtype="f4", rng=0)
    return gatviz.Graph(random_graph(nodes).edge_index, x, np.arange(nodes) % 3)


@pytest.mark.parametrize("graph", [random_graph(), random_graph(features=40), words(30, 200)])
@pytest.mark.parametrize("layers", [1, 2])
def test_noisy_features_give_what_their_sum_gives(graph, layers):
    draw = noise_like(graph.x)
    for seed, amount in [(0, 0.3), (0, 2.0), (1, 2.0)]:
        network = in_float64(graph, layers=layers, heads=2, hidden=3, skip=True, seed=seed)
        noisy, whole = Noisy(graph.x, draw, amount), dense(graph.x) + amount * draw
        np.testing.assert_allclose(noisy.dense(), whole, atol=1e-6)
        ours, theirs = (network.run(graph, x=x).logits for x in (noisy, whole))
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
        last = work_through(network, graph, noisy, AS_TRAINED, layers - 1, 0, 4)
        expected = network.forward([graph.edges] * layers, whole)[0][4, :3]
        np.testing.assert_allclose(last.total if layers > 1 else last.output, expected, atol=1e-5)
        np.testing.assert_allclose(last.alpha @ last.z + last.layer.bias[0] + last.skip, last.total)


def test_a_new_amount_takes_far_less_memory_than_the_sum():
    graph = words(500, 4000)
    network, draw = gatviz.train(graph, epochs=0), noise_like(graph.x)
    network.run(graph, x=Noisy(graph.x, draw, 0.1))
    tracemalloc.start()
    network.run(graph, x=Noisy(graph.x, draw, 0.2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < draw.nbytes / 5


def test_only_a_bounded_number_of_products_is_kept(monkeypatch):
    monkeypatch.setattr(noise, "KEPT_BYTES", 200_000)
    graph = words(30, 200)
    noisy = Noisy(graph.x, noise_like(graph.x), 1.0)
    for seed in range(10):
        gatviz.train(graph, epochs=0, seed=seed).run(graph, x=noisy)
    assert len(noise._kept) == 200_000 // (4 * 64 * (200 + 2 * 30))
