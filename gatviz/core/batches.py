"""Graphs made from a graph: one member of a batch, a part of it, or many copies side by side.

The key of each of `Graph.extras` tells how to slice it. A name that starts with "edge_" has a row
per edge and any other name a row per node, unless one of the prefixes below says otherwise.
"""

from collections.abc import Sequence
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
WHOLE = NOTE + "whole"


class Origin(NamedTuple):
    """Where a member sat in its batch."""

    number: int
    nodes: Array
    whole: Graph


def size(graph: Graph) -> int:
    """How many graphs `graph` holds."""
    return 1 if graph.batch is None else int(graph.batch.max()) + 1


def whole(graph: Graph) -> Graph:
    """The graph that the functions here made `graph` from, or else `graph` itself."""
    return graph.extras.get(WHOLE, graph)


def truth_per_graph(graph: Graph) -> bool:
    """Whether the classes or targets belong to whole graphs, not to nodes."""
    graph = whole(graph)
    if graph.targets is not None and graph.batch is not None:
        return len(graph.targets) == size(graph)
    return graph.graph_y is not None


def graph_numbers(graph: Graph) -> Array | None:
    """Each node's graph, as numbered in the user's list. None if there is no such list."""
    if ORIGIN in graph.extras:
        return np.full(graph.n, graph.extras[ORIGIN].number)
    return graph.batch if size(graph) > 1 else None


def member(graph: Graph, k: int) -> Graph:
    """Graph `k` of a batch, counted from 0. Its nodes have the ids that they had on their own."""
    count = size(graph)
    if not 0 <= k < count:
        raise InputError(f"There is no graph {k}: the batch holds graphs 0 to {count - 1}")
    if graph.batch is None or count == 1:
        return graph
    nodes = np.flatnonzero(graph.batch == k)
    if not len(nodes):
        raise InputError(f"Graph {k} of the batch has no nodes")
    part = subgraph(graph, nodes)
    part.node_ids = part.typed_ids(part.own_ids)
    part.name = f"{graph.name}, graph {k + 1}"
    part.extras[ORIGIN] = Origin(k, nodes, graph)
    return part


def subgraph(graph: Graph, nodes: Any, edge_mask: Array | None = None) -> Graph:
    """Some nodes, numbered in the order given, with the edges between them in their old order.

    `edge_mask` has an entry for each column of `graph.edge_index`, and drops those that are False.
    """
    nodes = np.asarray(nodes)
    nodes = np.flatnonzero(nodes) if nodes.dtype == bool else nodes
    number = np.full(graph.n, -1)
    number[nodes] = np.arange(len(nodes))
    inside = number >= 0
    kept = inside[graph.edge_index[0]] & inside[graph.edge_index[1]]
    edges = np.flatnonzero(kept if edge_mask is None else kept & edge_mask)
    members, batch = np.zeros(1, int), None
    if graph.batch is not None:
        members, batch = np.unique(graph.batch[nodes], return_inverse=True)
    edge_index = number[graph.edge_index[:, edges]]
    part = _gathered(graph, nodes, edges, members, edge_index, batch, number[None])
    chosen = nodes.tolist()
    part.node_ids = [graph.node_ids[node] for node in chosen]
    if (own_ids := graph.own_ids) is not graph.node_ids:
        part.own_ids = [own_ids[node] for node in chosen]
    if graph.has_names:
        part.names = [graph.names[node] for node in chosen]
    return part


def copies(graph: Graph, edge_masks: Sequence[Array] | Array) -> Graph:
    """A batch with one copy of `graph` for each mask, which says what edges that copy keeps.

    Node v of copy c is node c * graph.n + v, in a typed graph too. Ids and names are not copied.
    """
    masks = np.asarray(edge_masks, bool).reshape(len(edge_masks), graph.edge_index.shape[1])
    count, copy_numbers = size(graph), np.arange(len(masks))[:, None]
    copy_of_edge, edges = np.nonzero(masks)
    own_batch = np.zeros(graph.n, np.int64) if graph.batch is None else graph.batch
    return _gathered(
        graph,
        nodes=np.tile(np.arange(graph.n), len(masks)),
        edges=edges,
        members=np.tile(np.arange(count), len(masks)),
        edge_index=graph.edge_index[:, edges] + copy_of_edge * graph.n,
        batch=(own_batch + copy_numbers * count).ravel(),
        numbers=np.arange(graph.n) + copy_numbers * graph.n,
    )


def rewired(graph: Graph, nodes: Array, edges: Array, edge_index: Array) -> Graph:
    """One graph of the given nodes and edges, which may repeat, joined as `edge_index` says."""
    number = np.full(graph.n, -1)
    number[nodes] = np.arange(len(nodes))
    members, batch = np.zeros(1, int), None
    if graph.batch is not None:
        members, batch = graph.batch[nodes[:1]], np.zeros(len(nodes), np.int64)
    return _gathered(graph, nodes, edges, members, edge_index, batch, number[None])


def _gathered(
    graph: Graph,
    nodes: Array,
    edges: Array,
    members: Array,
    edge_index: Array,
    batch: Array | None,
    numbers: Array,
) -> Graph:
    """The given nodes, edges and members of `graph`, with all that belongs to them.

    `numbers` is (copies, graph.n): each old node's new number, or -1 if it is dropped.
    """
    count = size(graph)

    def taken(key: str, value: Any) -> Any:
        if value is None or key.startswith((SHARED, NOTE)):
            return value
        if key.startswith(NODE_NUMBERS):
            moved = np.concatenate(numbers[:, value], axis=-1)
            return moved[..., (np.atleast_2d(moved) >= 0).all(axis=0)]
        rows = edges if key.startswith("edge_") else nodes
        if key.startswith(PER_GRAPH):
            each = len(value) // count
            rows = (members[:, None] * each + np.arange(each)).ravel()
        return [value[row] for row in rows] if isinstance(value, list) else value[rows]

    types = graph.types and graph.types._replace(
        of_node=graph.types.of_node[nodes], of_edge=graph.types.of_edge[edges]
    )
    extras = {key: taken(key, value) for key, value in graph.extras.items() if key != ORIGIN}
    part = Graph(
        edge_index,
        graph.x[nodes],
        taken(PER_NODE, graph.y),
        *(taken(PER_NODE, masks) for masks in graph.split_masks),
        positions=taken(PER_NODE, graph.positions),
        class_names=graph.class_names or None,
        feature_names=graph.feature_names,
        name=graph.name,
        report=graph.report,
        batch=batch,
        graph_y=taken(PER_GRAPH, graph.graph_y),
        targets=taken(PER_GRAPH if truth_per_graph(graph) else PER_NODE, graph.targets),
        types=types,
        bonds=taken(PER_EDGE, graph.bonds),
        extras=extras | {WHOLE: whole(graph)},
    )
    return part.with_split(graph.split) if graph.splits > 1 and graph.split is not None else part
