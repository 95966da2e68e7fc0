"""`gatviz.explain` against PyG's GNNExplainer and AttentionExplainer, on the same nodes.

`python -m benchmarks.explaining [NODES]`. The speeds are of calls on the whole graph, as a user
would make them. It needs GATVIZ_DATA, with the graphs of Shin et al. 2025 in explanations/.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pyg_twin import Twin
from samples import block_graph
from scipy.stats import mannwhitneyu
from torch_geometric.data import Data
from torch_geometric.explain import AttentionExplainer, Explainer, GNNExplainer
from torch_geometric.utils import k_hop_subgraph

import gatviz
from benchmarks.timing import PAUSE, heading, interleaved, ms, row, times
from gatviz.analysis.effects import fall
from gatviz.analysis.explanation import Explanation
from gatviz.analysis.lookup import positions
from gatviz.core.arrays import Array, dense
from gatviz.core.layer import Layer
from gatviz.core.network import Network
from gatviz.core.scaling import Scaling
from gatviz.core.scorers import SCORERS

TASK = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}


class Logits(Twin):
    def forward(self, x: Any, edge_index: Any) -> Any:
        for k, conv in enumerate(self.convs):
            x = conv(torch.nn.functional.elu(x) if k else x, edge_index)
        return x


def in_pyg(graph: gatviz.Graph, network: Network) -> tuple[Data, Logits]:
    x = torch.tensor(dense(network.inputs(graph)))
    return Data(x, torch.tensor(graph.edge_index), y=torch.tensor(graph.y)), Logits(network).eval()


def edge_mask(algorithm: Any, data: Data, module: Logits, node: int) -> Array:
    torch.manual_seed(0)
    explainer = Explainer(module, algorithm, "model", TASK, edge_mask_type="object")
    return explainer(data.x, data.edge_index, index=int(node)).edge_mask.numpy()


def mask_in_reach(algorithm: Any, data: Data, module: Logits, node: int) -> Array:
    """The explainer sees only the nodes that the model reads, which makes many nodes affordable."""
    nodes, edge_index, at, kept = k_hop_subgraph(
        int(node), len(module.convs), data.edge_index, relabel_nodes=True, num_nodes=data.num_nodes
    )
    mask = np.zeros(data.num_edges)
    mask[kept.numpy()] = edge_mask(algorithm, Data(data.x[nodes], edge_index), module, at)
    return mask


def known_answers(name: str) -> tuple[gatviz.Graph, Network, dict[int, Array]]:
    """A graph of Shin et al., its trained network, and each node's true edges."""
    arrays = dict(np.load(Path(os.environ["GATVIZ_DATA"]) / "explanations" / f"{name}.npz"))
    graph = gatviz.Graph(arrays["edge_index"], arrays["x"], arrays["y"])
    layers = []
    for prefix in sorted(key[:-1] for key in arrays if key.endswith("_W")):
        W, a_i, a_j, bias = (arrays[prefix + part] for part in ("W", "a_i", "a_j", "bias"))
        layers.append(Layer(SCORERS["gat"], W[:, None, None], np.array([[a_i, a_j]]), bias[None]))
    if name == "infection":
        paths = [path[path >= 0] for path in arrays["paths"]]
        truth = {path[0]: np.stack([path[1:], path[:-1]]) for path in paths}
    else:
        motif = graph.edge_index[:, arrays["motif_edges"].astype(bool)]
        truth = {v: motif[:, (motif // 5 == v // 5).all(axis=0)] for v in range(300, 700)}
    return graph, Network(tuple(layers), Scaling.none(graph.x.shape[1])), truth


def auroc(why: Explanation, true_edges: Array, scores: Array) -> float:
    """Over the edges in reach, self-loops aside. NaN if all are true, or none."""
    key, real = [1, why.trace.graph.n], why.edge_index[0] != why.edge_index[1]
    true = np.isin(key @ why.edge_index, key @ true_edges)
    hits, misses = scores[real & true], scores[real & ~true]
    if not len(hits) or not len(misses):
        return np.nan
    return mannwhitneyu(hits, misses, method="asymptotic").statistic / (len(hits) * len(misses))


def finds_true_edges(name: str, few: int) -> None:
    graph, network, truth = known_answers(name)
    data, module = in_pyg(graph, network)
    ours, theirs, key = [], [], [1, graph.n]
    for node in np.random.default_rng(0).permutation(list(truth))[:400]:
        why = gatviz.explain(graph, network, node)
        measure = partial(auroc, why, truth[node])
        if np.isnan(measure(why.flow)):
            continue
        ours.append([measure(why.flow), measure(np.nan_to_num(np.abs(why.effect)))])
        if len(theirs) < few:
            at = positions(key @ why.edge_index, key @ graph.edge_index)
            rivals = GNNExplainer(epochs=100), AttentionExplainer()
            theirs.append([measure(mask_in_reach(k, data, module, node)[at]) for k in rivals])
    means = np.hstack([ours[:few], theirs]).mean(axis=0)
    row(name, len(theirs), *(f"{mean:.3f}" for mean in means))
    row(name, len(ours), *(f"{mean:.3f}" for mean in np.mean(ours, axis=0)), "–", "–")


def once(call: Callable[[], object]) -> float:
    time.sleep(PAUSE)
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def speed(title: str, graph: gatviz.Graph, network: Network, node: int) -> None:
    data, module = in_pyg(graph, network)
    sides = {
        "ours": lambda: gatviz.explain(graph, network, node).edges,
        "pyg": lambda: gatviz.explain(data, module, node).edges,
    }
    quick = interleaved(sides, rounds=3)
    slow = once(lambda: edge_mask(GNNExplainer(epochs=100), data, module, node))
    row(title, ms(slow), *(f"{ms(taken)}, {times(slow, taken)}" for taken in quick.values()))


def top_three(graph: gatviz.Graph, network: Network, few: int) -> None:
    data, module = in_pyg(graph, network)
    falls = []
    for node in np.random.default_rng(0).permutation(np.flatnonzero(graph.test_mask))[:few]:
        why, cuts = gatviz.explain(graph, network, node), []
        mask = mask_in_reach(GNNExplainer(epochs=100), data, module, node)
        for edges, scores in ((why.edge_index, why.effect), (graph.edge_index, mask)):
            ranked = np.sort(edges[:, np.argsort(-scores)], axis=0).T.tolist()
            cuts.append(list(dict.fromkeys((a, b) for a, b in ranked if a != b))[:3])
        outputs = [network.run(graph.without_edges(three)).output[node] for three in cuts]
        falls.append(fall(why.trace.prediction, node, np.array(outputs)))
    ours, theirs = np.mean(falls, axis=0)
    row(few, f"{ours:.2f}", f"{theirs:.2f}", times(ours, theirs) if theirs > 0 else "unbounded")


def main(few: int = 30) -> None:
    heading("AUROC", "Nodes", "Flow", "Size of effect", "GNNExplainer", "AttentionExplainer")
    for name in ("infection", "ba_shapes"):
        finds_true_edges(name, few)

    cora, larger = gatviz.load("cora"), block_graph(10_000, degree=6, features=64)
    network, by_degree = gatviz.train(cora), np.argsort(cora.edges.degree, kind="stable")
    heading("One node", "GNNExplainer", "gatviz, our network", "gatviz, a PyG model")
    speed("Cora, median degree", cora, network, by_degree[cora.n // 2])
    speed("Cora, largest hub", cora, network, by_degree[-1])
    speed("10,000 nodes", larger, gatviz.train(larger, epochs=5), 0)

    heading("Cora nodes", "Fall in log-odds: top three by effect", "by GNNExplainer", "Ratio")
    top_three(cora, network, few)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
