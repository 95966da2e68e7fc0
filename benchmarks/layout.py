"""The layout of Cora against NetworkX's."""

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

import gatviz
from benchmarks.timing import heading, interleaved, ms, row, times
from gatviz.layout.spring_layout import spring_layout


def neighbourhoods_kept(graph: nx.Graph, positions: np.ndarray) -> float:
    """The mean Jaccard overlap of a node's neighbours with its equally many nearest points."""
    tree, overlaps = KDTree(positions), []
    for node, neighbours in graph.adjacency():
        nearest = set(tree.query(positions[node], len(neighbours) + 1)[1]) - {node}
        overlaps.append(len(nearest & set(neighbours)) / len(nearest | set(neighbours)))
    return float(np.mean(overlaps))


if __name__ == "__main__":
    cora = gatviz.load("cora")
    graph = nx.empty_graph(cora.n)
    graph.add_edges_from(cora.edge_index.T.tolist())
    sides = {
        "gatviz": lambda: spring_layout(cora.edge_index, cora.n),
        "networkx": lambda: np.array(list(nx.spring_layout(graph, seed=0).values())),
    }
    kept = {name: neighbourhoods_kept(graph, layout()) for name, layout in sides.items()}
    took = interleaved(sides, rounds=3, warm=False)
    heading("Layout of Cora", "Time", "Ratio", "Neighbourhoods kept")
    for name, seconds in took.items():
        row(name, ms(seconds), times(seconds, took["gatviz"]), f"{kept[name]:.2f}")
