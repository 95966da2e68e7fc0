import runpy
from pathlib import Path

import numpy as np
import pytest

import gatviz

pytest.importorskip("torch_geometric")


def traced(name):
    names = runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))
    trace = gatviz.trace(names["data"], names["model"])
    assert trace.left_out == ()
    return trace, trace.graph


def test_attentive_fp_on_esol(data_folder):
    trace, graph = traced("attentive_fp_on_esol")
    assert (trace.task, len(trace.layers), len(trace.readouts)) == ("values", 2, 2)
    assert np.sqrt(np.mean(trace.prediction.error**2)) < 0.7 * graph.targets.std()
    assert {"C", "N", "O", "Cl"} <= set(graph.names)
    lengths = np.linalg.norm(np.subtract(*graph.positions[graph.edge_index]), axis=1)
    assert np.median(lengths) == pytest.approx(1.5)


def test_gps_on_mutag(data_folder):
    trace, graph = traced("gps_on_mutag")
    assert [(layer.name, layer.dense) for layer in trace.layers] == [
        ("layers.0.attn", True),
        ("layers.1.attn", True),
    ]
    assert 1 - trace.prediction.error.mean() > np.bincount(graph.graph_y).max() / 48
    ends = np.array(graph.names)[graph.edge_index[:, graph.bonds == 2]]
    assert np.mean([set(pair) == {"N", "O"} for pair in ends.T]) > 0.5  # nitro groups


def test_hgt_on_imdb(data_folder):
    trace, graph = traced("hgt_on_imdb")
    assert (graph.n, graph.names[0], graph.names[-1]) == (11_616, "Avatar", "actor 5256")
    assert 1 - trace.prediction.error[graph.test_mask].mean() > 0.48  # most films are dramas: 37%
    assert set(trace.to_frame().relation) == {"directs", "directed_by", "acts_in", "stars"}
