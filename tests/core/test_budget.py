import re
import tracemalloc
from contextlib import contextmanager

import pytest
from samples import block_graph
from scipy import sparse

import gatviz
from gatviz.core.training import Recipe, training


@contextmanager
def memory():
    """Gives a function that returns the bytes held now, and at the peak."""
    tracemalloc.start()
    try:
        yield tracemalloc.get_traced_memory
    finally:
        tracemalloc.stop()


def words():
    graph = block_graph(2000, 4)
    x = sparse.random_array((2000, 3000), density=0.02, rng=0)
    return gatviz.Graph(graph.edge_index, x, graph.y)


def refusal(graph, **settings):
    with pytest.raises(gatviz.InputError, match="GB of memory") as error:
        gatviz.train(graph, **settings)
    return str(error.value)


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (lambda: block_graph(6000), {}),
        (lambda: block_graph(4000), {"layers": 4, "skip": True}),
        (lambda: block_graph(6000), {"layers": 1, "kind": "uniform"}),
        (lambda: block_graph(20_000, 2), {"kind": "features"}),
        (lambda: block_graph(400, 400), {}),
        (lambda: block_graph(400, 400), {"kind": "gatv2"}),
        (lambda: block_graph(3000, classes=500), {}),
        (lambda: block_graph(2000, features=1500), {}),
        (words, {"hidden": 32}),
    ],
)
def test_the_estimate_is_above_the_real_peak_and_near_it(make, settings):
    graph = make()
    estimate = float(re.search(r"take (\S+) GB", refusal(graph, gigabytes=0, **settings))[1])
    with memory() as measure:
        gatviz.train(graph, epochs=2, **settings)
        peak = measure()[1] / 1e9
    assert peak < estimate < 3 * peak


def test_a_refusal_costs_little_memory_and_names_settings_that_fit():
    graph = block_graph(6000)
    with memory() as measure:
        message = refusal(graph, heads=64, gigabytes=0.04)
        assert measure()[1] < 10e6
    heads = int(re.search(r"heads=(\d+) would fit", message)[1])
    gatviz.train(graph, heads=heads, gigabytes=0.04, epochs=0)
    refusal(graph, heads=heads + 1, gigabytes=0.04)
    assert "% of this graph would fit" in refusal(graph, gigabytes=0.002)


def test_paused_runs_hold_no_backward_pass_and_share_their_batches():
    graph, runs, held = block_graph(6000), [], []
    with memory() as measure:
        for heads in (8, 7, 6):
            runs.append(training(graph, Recipe(heads=heads)))
            next(runs[-1]), next(runs[-1])
            held.append(measure()[0])
        peak = measure()[1]
    assert held[0] < peak / 3
    assert held[2] - held[0] < peak / 15
