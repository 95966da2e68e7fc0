"""One graph out of a batch of many.

The key of each of `Graph.extras` tells how to slice it. A name that starts with "edge_" has a row
per edge and any other name a row per node, unless one of the prefixes below says otherwise.
"""

from typing import Any, NamedTuple

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph

PER_EDGE = "edge_:"
PER_NODE = "node:"
PER_GRAPH = "graph:"  # the same number of rows for each graph
NODE_NUMBERS = "nodes:"  # each column names nodes of one graph, as in edge_label_index
SHARED = "shared:"  # never sliced
NOTE = "note:"  # never sliced, and not for the model
ORIGIN = NOTE + "origin"


class Origin(NamedTuple):
    """Where a member sat in its batch."""

    number: int
    nodes: Array
    whole: Graph


def size(graph: Graph) -> int:
    """How many graphs `graph` holds."""
    return 1 if graph.batch is None else int(graph.batch.max()) + 1


def member(graph: Graph, k: int) -> Graph:
    """Graph `k` of a batch. Its nodes are numbered from 0 and keep their ids."""
    count = size(graph)
    if not 0 <= k < count:
        raise InputError(f"There is no graph {k}: the batch holds graphs 0 to {count - 1}")
    if graph.batch is None or count == 1:
        return graph
    inside = graph.batch == k
    nodes, renumbered = np.flatnonzero(inside), np.cumsum(inside) - 1
    if not len(nodes):
        raise InputError(f"Graph {k} of the batch has no nodes")
    edges = inside[graph.edge_index].all(axis=0)

    def sliced(key: str, value: Any) -> Any:
        if value is None or key.startswith((SHARED, NOTE)):
            return value
        if key.startswith(PER_GRAPH):
            rows = len(value) // count
            return value[k * rows : (k + 1) * rows]
        if key.startswith(NODE_NUMBERS):
            return renumbered[value[..., np.atleast_2d(inside[value]).all(axis=0)]]
        return value[edges if key.startswith("edge_") else nodes]

    per_node = ("x", "y", "train_mask", "val_mask", "test_mask")
    extras = {key: sliced(key, value) for key, value in graph.extras.items()}
    return Graph(
        renumbered[graph.edge_index[:, edges]],
        **{name: sliced(name, getattr(graph, name)) for name in per_node},
        node_ids=[graph.node_ids[node] for node in nodes],
        class_names=graph.class_names or None,
        feature_names=graph.feature_names,
        name=f"{graph.name}, graph {k}",
        report=graph.report,
        batch=np.zeros(len(nodes), np.int64),
        graph_y=sliced(PER_GRAPH, graph.graph_y),
        extras=extras | {ORIGIN: Origin(k, nodes, graph)},
    )
