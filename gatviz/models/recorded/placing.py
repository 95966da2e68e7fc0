"""Finding a recording's nodes and relations in a graph, or making a graph of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gatviz.analysis.lookup import pair_keys, without_loops
from gatviz.core import batches
from gatviz.core.arrays import Array, frozen
from gatviz.core.errors import InputError, quote
from gatviz.core.graph import Graph, Types, places_within
from gatviz.core.trace import LayerTrace
from gatviz.data.structural import structural_features
from gatviz.models.recorded.layers import Node, RecordedLayer

ONLY_TYPE = "node"


def placed(layers: Sequence[RecordedLayer], graph: Graph, rewired: bool) -> tuple[LayerTrace, ...]:
    found: dict[int, Array] = {}  # a table's layers share one list of nodes
    traces = []
    own = _pairs(graph.edge_index, graph.n)
    sizes = np.array([graph.n]) if graph.batch is None else np.bincount(graph.batch)
    fits = rewired
    for layer in layers:
        edges, relation = layer.edge_index, None
        if layer.nodes is not None:
            if id(layer.nodes) not in found:
                found[id(layer.nodes)] = find(layer.nodes, graph)
            edges = frozen(found[id(layer.nodes)][edges])
        elif edges.max(initial=0) >= graph.n:
            raise InputError(
                f"The recording names node {edges.max()}, but the graph's last is {graph.n - 1}"
            )
        if layer.relation is not None:
            relation = _relations(layer, graph)
        theirs = _pairs(edges, graph.n)
        shared = len(np.intersect1d(own, theirs, assume_unique=True))
        # A model may add edges or drop some, but it hardly does both to most of them.
        fits |= 2 * shared >= min(len(own), len(theirs))
        all_pairs = layer.from_matrix or edges.shape[1] == (sizes**2).sum()
        dense = bool(all_pairs and shared < len(theirs))
        traces.append(
            LayerTrace(edges, layer.alpha, graph.n, "", relation, layer.per_relation, dense=dense)
        )
    if not fits:
        raise InputError(
            f"Only {shared:,} of the recording's {len(theirs):,} edges are in this graph. Is it "
            "another graph, or are its nodes in another order? If the model makes its own edges, "
            "use gatviz.recorded(…, rewired=True)"
        )
    return tuple(traces)


def within(layer: LayerTrace, nodes: Array) -> LayerTrace:
    """The part of a layer that lies among `nodes`, which are in ascending order."""
    keep = np.isin(layer.edge_index, nodes).all(axis=0)
    return replace(
        layer,
        edge_index=frozen(np.searchsorted(nodes, layer.edge_index[:, keep])),
        alpha=frozen(layer.alpha[keep]),
        nodes=len(nodes),
        relation=None if layer.relation is None else layer.relation[keep],
    )


def _pairs(edge_index: Array, n: int) -> Array:
    return np.unique(pair_keys(without_loops(edge_index), n))


def find(nodes: list[Node], graph: Graph) -> Array:
    """The graph's number for each node. All of them are named in the way that the first is."""
    graphs, kinds, group = [None] * graph.n, [None] * graph.n, np.zeros(graph.n, int)
    if nodes[0].graph is not None:
        numbers = batches.graph_numbers(graph)
        group = np.full(graph.n, nodes[0].graph) if numbers is None else numbers
        graphs = group.tolist()
    if nodes[0].kind is not None and graph.types is not None:
        kinds = np.array(graph.types.node_types)[graph.types.of_node].tolist()
        group = group * len(graph.types.node_types) + graph.types.of_node
    ids = graph.node_ids if nodes[0][:2] == (None, None) else graph.own_ids
    if isinstance(nodes[0].id, int):
        ids = places_within(group).tolist()
    known: dict[Any, int] = dict(
        zip(zip(graphs, kinds, ids, strict=True), range(graph.n), strict=True)
    )
    if isinstance(nodes[0].id, str) and not all(node in known for node in nodes):
        # Reading a file turns every kind of line break into \n, also inside an id.
        known = {(*key[:2], re.sub(r"\r\n?", "\n", key[2])): k for key, k in known.items()} | known
    try:
        return np.array([known[node] for node in nodes])
    except KeyError as error:
        number, kind, own = error.args[0]
        name = f"{kind or 'node'} {quote(str(own))}{f' of graph {number}' * (number is not None)}"
        raise InputError(f"The recording names {name}, which the graph lacks") from None


def _relations(layer: RecordedLayer, graph: Graph) -> Array:
    known = () if graph.types is None else graph.types.relations
    places = []
    for key in layer.relations:
        fitting = [k for k, own in enumerate(known) if key in (own, (None, own[1], None))]
        if len(fitting) != 1:
            name = quote(" ".join(filter(None, key)))
            count = "several times: give its types too" if fitting else "nowhere"
            raise InputError(f"The recording's relation {name} is in the graph {count}")
        places.append(fitting[0])
    return frozen(np.array(places)[layer.relation])


def graph_of(layers: Sequence[RecordedLayer], at_least: int) -> Graph:
    """The recording's own nodes and edges, for when there is no graph to go with it."""
    if len({layer.nodes is None for layer in layers}) > 1:
        raise InputError("The layers name their nodes in different ways: pass the graph too")
    nodes = list(dict.fromkeys(node for layer in layers for node in layer.nodes or ()))
    kinds = list(dict.fromkeys(node.kind or ONLY_TYPE for node in nodes))
    nodes.sort(key=lambda node: (kinds.index(node.kind or ONLY_TYPE), node.graph or 0))
    number = {node: k for k, node in enumerate(nodes)}
    relations = list(dict.fromkeys(key for layer in layers for key in layer.relations))
    columns = []
    for layer in layers:
        edges, relation = layer.edge_index, np.zeros(len(layer.alpha), int)
        if layer.nodes is not None:
            edges = np.array([number[node] for node in layer.nodes])[edges]
        if layer.relation is not None:
            relation = np.array([relations.index(key) for key in layer.relations])[layer.relation]
        if layer.relation is not None or not relations:
            columns.append(np.vstack([edges, relation]))
    every = np.hstack(columns)
    n = len(nodes) or max(int(every[:2].max()) + 1, at_least)
    shape = (n, n, len(relations) or 1)
    every = np.stack(np.unravel_index(np.unique(np.ravel_multi_index(tuple(every), shape)), shape))
    every = without_loops(every)
    own_ids = [str(node.id) for node in nodes] or [str(k) for k in range(n)]
    types = batch = None
    if relations or len(kinds) > 1:
        of_node = np.array([kinds.index(node.kind or ONLY_TYPE) for node in nodes])
        if not relations:
            raise InputError("The recording has node types but no relations: pass the graph too")
        named = tuple((a or ONLY_TYPE, name, b or ONLY_TYPE) for a, name, b in relations)
        types = Types(tuple(kinds), of_node, named, every[2])
    if len({node.graph for node in nodes}) > 1:
        batch = np.array([node.graph for node in nodes])
        if not np.array_equal(np.unique(batch), np.arange(batch.max() + 1)):
            raise InputError("The recording skips some graphs of the list: pass the graphs too")
    x, names = structural_features(every[:2], own_ids if batch is None and not types else range(n))
    report = ["Nodes and edges: from the recording", "Features: structural", "Labels: none"]
    graph = Graph(
        every[:2], x, feature_names=names, name="Recording", report=report, batch=batch, types=types
    )
    graph.own_ids = own_ids
    if batch is None:
        graph.node_ids = graph.typed_ids(own_ids)
    return graph
