"""A PyG `HeteroData` as one Graph, with its nodes numbered type after type."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from torch_geometric.data import HeteroData
from torch_geometric.utils import is_sparse

from gatviz.core.arrays import Array, Features
from gatviz.core.batches import NOTE, PER_EDGE, PER_NODE
from gatviz.core.errors import InputError
from gatviz.core.graph import MASKS, UNLABELLED, Graph, Types, places_within
from gatviz.data import limits
from gatviz.data.pyg_truth import node_mask, truth
from gatviz.data.pyg_values import edge_list, entries, extra, per_node, plain, to_scipy

NAMES = ("name", "names", "title")
# Each type's attributes are kept whole. Nodes and edges remember their row in them, so that a
# part of the graph can hand a model the right rows.
STORES = NOTE + "stores"
NODE_ROW = PER_NODE + "row in its type"
EDGE_ROW = PER_EDGE + "row in its relation"


class Store(NamedTuple):
    """The attributes of one node type or relation."""

    rows: dict[str, Array]  # with a row for each node or edge
    others: dict[str, Any]
    width: int = 0  # how many columns of graph.x are this type's x
    layout: Any = None  # of a sparse x, or of a relation's adj_t


def graph_edges(of_type: dict[str, Array], relation: tuple[str, str, str], local: Array) -> Array:
    """A relation's edges in the graph's numbering. PyG numbers each type's nodes from 0."""
    source, target = of_type[relation[0]][local[0]], of_type[relation[2]][local[1]]
    return np.stack([source, target])


def convert(data: HeteroData, class_names: Any) -> Graph:
    sizes = {kind: data[kind].num_nodes or 0 for kind in data.node_types}
    if not sum(sizes.values()):
        raise InputError("The HeteroData has no nodes")
    held = {kind: data[kind].to_dict() for kind in sizes}
    of_node = np.arange(len(sizes)).repeat(list(sizes.values()))
    nodes = {kind: np.flatnonzero(of_node == k) for k, kind in enumerate(sizes)}
    n, stores, report = len(of_node), {}, [", ".join(f"{v:,} {k}" for k, v in sizes.items())]

    batch = None
    if all("batch" in attributes for attributes in held.values()):
        batch = np.concatenate([plain(attributes["batch"]) for attributes in held.values()])
    count = 1 if batch is None else int(batch.max()) + 1
    blocks = []
    for kind, attributes in held.items():
        block, stores[kind] = _node_store(kind, attributes, sizes[kind])
        blocks.append(block)
    relations = [key for key in data.edge_types if {"edge_index", "adj_t"} & set(data[key].keys())]
    edges = [np.empty((2, 0), np.int64)]
    for key in relations:
        index, stores[key] = _edge_store(key, data[key].to_dict(), sizes)
        edges.append(graph_edges(nodes, key, index))
    of_edge = np.arange(len(relations)).repeat([index.shape[1] for index in edges[1:]])
    report.append(f"Relations: {', '.join(' '.join(key) for key in relations) or 'none'}")

    extras = {STORES: stores, NODE_ROW: places_within(of_node), EDGE_ROW: places_within(of_edge)}
    overall = {k: v for k, v in data.stores[0].items() if k != "num_nodes"}
    extras |= dict(extra(name, value, -1, -1, count) for name, value in overall.items())
    if "y" in overall:
        known = truth(overall["y"], class_names, -1, count, report)
        batch = np.zeros(n, np.int64) if batch is None else batch
    else:
        known = _node_truth(held, nodes, n, class_names, report)
    positions = [plain(attributes.get("pos")) for attributes in held.values()]
    flat = all(np.shape(p) == (size, 2) for p, size in zip(positions, sizes.values(), strict=True))
    graph = Graph(
        np.hstack(edges),
        _stacked(blocks),
        positions=np.concatenate(positions) if flat else None,
        report=report,
        batch=batch,
        types=Types(tuple(sizes), of_node, tuple(relations), of_edge),
        extras=extras,
        **known,
    )
    counted = graph.own_ids
    graph.own_ids = _texts(held, nodes, ("node_ids", "n_id"), counted) or counted
    graph.node_ids = graph.typed_ids(graph.own_ids)
    if len(set(graph.node_ids)) < n:  # as in a batch, where each graph counts from 0
        graph.node_ids = graph.typed_ids([str(row) for row in places_within(of_node)])
    if names := _texts(held, nodes, NAMES, graph.typed_ids(graph.own_ids)):
        graph.names = names
    return graph


def _node_store(kind: str, attributes: dict[str, Any], size: int) -> tuple[Features, Store]:
    """A type's columns of graph.x, and all else that it holds."""
    x: Any = attributes.get("x")
    layout, width = None, 0
    if x is not None and x.shape[0] != size:
        raise InputError(f"{kind}: x has {x.shape[0]:,} rows, but num_nodes is {size:,}")
    block = np.zeros((size, 1), np.float32)
    if is_sparse(x):
        block, layout, width = to_scipy(x), x.layout, x.shape[1]
    elif (x := plain(x)) is not None and x.ndim == 2 and x.dtype.kind == "f" and x.shape[1]:
        block, width = x, x.shape[1]
    derived = ("batch", "ptr", "num_nodes", "x" if width else "")
    kept = {name: value for name, value in attributes.items() if name not in derived}
    return block, Store(*_split(kept, size), width, layout)


def _edge_store(key: Any, attributes: dict[str, Any], sizes: dict[str, int]) -> tuple[Array, Store]:
    layout = None
    if "edge_index" in attributes:
        index = plain(edge_list(attributes.pop("edge_index"))).astype(np.int64)
    else:
        layout = attributes["adj_t"].layout
        index, attributes["adj_t"] = entries(attributes["adj_t"])
        index = index[::-1]
    ends = [[sizes.get(key[0], 0)], [sizes.get(key[2], 0)]]
    if index.ndim != 2 or len(index) != 2 or ((index < 0) | (index >= ends)).any():
        raise InputError(f"{' '.join(key)}: edge_index must be (2, edges), and name existing nodes")
    return index, Store(*_split(attributes, index.shape[1]), layout=layout)


def _split(attributes: dict[str, Any], size: int) -> tuple[dict[str, Array], dict[str, Any]]:
    rows: dict[str, Array] = {}
    others: dict[str, Any] = {}
    for name, value in attributes.items():
        _, kept = extra(name, value, -1, -1, 1)
        fits = isinstance(kept, np.ndarray) and kept.shape[:1] == (size,)
        (rows if fits and not name.startswith("edge_label") else others)[name] = kept
    return rows, others


def _stacked(blocks: list[Features]) -> Features:
    """One row per node. A type with fewer features than the widest has zeros after its own."""
    n, width = sum(block.shape[0] for block in blocks), max(block.shape[1] for block in blocks)
    if n * width <= limits.MAX_VALUES and not any(map(sparse.issparse, blocks)):
        return np.vstack([np.pad(b, ((0, 0), (0, width - b.shape[1]))) for b in blocks])
    blocks = [sparse.csr_array(block) for block in blocks]
    for block in blocks:
        block.resize(block.shape[0], width)
    return sparse.vstack(blocks)


def _node_truth(
    held: dict[str, Any], nodes: dict[str, Array], n: int, class_names: Any, report: list[str]
) -> dict[str, Any]:
    """The labels and masks of the one type that has `y`, with a row for every node."""
    labelled = [kind for kind, attributes in held.items() if "y" in attributes]
    if len(labelled) != 1:
        several = f", since {' and '.join(labelled)} each have a y: keep one" if labelled else ""
        report.append(f"Labels: none{several}")
        return {}
    attributes, rows = held[labelled[0]], nodes[labelled[0]]
    known = truth(attributes["y"], class_names, len(rows), -1, report)
    known |= {name: node_mask(name, attributes.get(name), len(rows), report) for name in MASKS}
    for name, blank in {"y": UNLABELLED, "targets": np.nan, **dict.fromkeys(MASKS, False)}.items():
        if (values := known.get(name)) is not None:
            known[name] = np.full((n, *values.shape[1:]), blank)
            known[name][rows] = values
    return known


def _texts(
    held: dict[str, Any], nodes: dict[str, Array], keys: tuple[str, ...], otherwise: list[str]
) -> list[str] | None:
    """Each node's entry in the first of `keys` that its type has. None if no type has any."""
    texts, found = np.array(otherwise, object), False
    for kind, rows in nodes.items():
        given = (per_node(held[kind].get(key), len(rows)) for key in keys)
        if values := next(filter(None, given), None):
            texts[rows], found = list(map(str, values)), True
    return texts.tolist() if found else None
