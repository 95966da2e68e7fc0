"""Against the authors' trained weights. `benchmarks.paper` reproduces their table in full."""

from dataclasses import replace

import numpy as np
import pytest

import gatviz
from gatviz.analysis.measures import evenness
from gatviz.analysis.metrics import accuracy
from gatviz.core.cells import Cells
from gatviz.core.layer import Layer
from gatviz.core.scorers import GAT
from gatviz.core.trace import Conditions


@pytest.fixture(scope="module")
def cora(data_folder):
    return gatviz.load("cora")


@pytest.fixture(scope="module")
def authors(cora, data_folder):
    with np.load(data_folder / "cora_authors_weights.npz") as saved:
        layers = tuple(
            Layer(
                GAT(),
                saved[f"layer{k}_W"].transpose(1, 0, 2)[:, None],
                np.stack([saved[f"layer{k}_a_i"], saved[f"layer{k}_a_j"]], axis=1),
                saved[f"layer{k}_bias"],
            )
            for k in (1, 2)
        )
    return replace(gatviz.train(cora, epochs=0), layers=layers)


def test_the_authors_weights_score_what_they_report(cora, authors):
    assert accuracy(gatviz.trace(cora, authors), cora.test_mask).right.sum() == 844
    assert accuracy(authors.run(cora, Conditions(uniform=True)), cora.test_mask).right.sum() == 843


def test_their_attention_is_nearly_uniform(cora, authors):
    for layer in authors.run(cora).layers:
        cells = Cells(layer.edge_index, cora.n)
        assert evenness(cells, cells.values(layer.alpha)).mean(axis=1).min() > 0.999


@pytest.mark.parametrize(("name", "least"), [("cora", 0.815), ("citeseer", 0.70)])
def test_one_run_of_the_default_recipe_is_near_the_paper(data_folder, name, least):
    graph = gatviz.load(name)
    assert accuracy(gatviz.trace(graph, gatviz.train(graph)), graph.test_mask).value > least
