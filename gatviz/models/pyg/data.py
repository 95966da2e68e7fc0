"""A Graph as the fresh Data or HeteroData that a user's model is run on."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric.data import Data, HeteroData

from gatviz.core import batches
from gatviz.core.arrays import Array, Features, dense
from gatviz.core.errors import InputError
from gatviz.core.graph import MASKS, Graph, Types, places_within
from gatviz.data.pyg_data import ADJ_LAYOUT, ADJ_VALUES, X_LAYOUT
from gatviz.data.pyg_typed import EDGE_ROW, NODE_ROW, STORES, Store

MAX_DENSE_FEATURES = 2**28  # 1 GiB of float32


def is_typed(graph: Graph) -> bool:
    """Whether a model takes this graph as a HeteroData."""
    return graph.types is not None and (STORES in graph.extras or len(graph.types.node_types) > 1)


def fixed_features(graph: Graph) -> str | None:
    """Why no other features can stand in for this graph's, if that is so."""
    has_none = STORES in graph.extras and not any(s.width for s in graph.extras[STORES].values())
    if has_none or graph.extras.get(X_LAYOUT, torch.strided) is None:
        return "The Data has no features x to add noise to."
    if "x" in graph.extras and graph.extras["x"].dtype.kind != "f":
        return "The features are integers, which noise would turn into fractions."
    return None


def to_data(graph: Graph, x: Features | None, like: torch.Tensor) -> Data | HeteroData:
    """Copies throughout, as models change their inputs. `like` gives the device and precision."""
    x = graph.x if x is None else x
    if x.shape != graph.x.shape:
        raise InputError(f"x has shape {x.shape}; expected {graph.x.shape}")
    held = {
        key.rpartition(":")[2]: value
        for key, value in graph.extras.items()
        if not key.startswith(batches.NOTE) and key not in (NODE_ROW, EDGE_ROW)
    }
    if graph.types is not None and is_typed(graph):
        data = _typed(graph, graph.types, x, like)
        for name, value in _tensors(held, like).items():
            setattr(data, name, value)
    else:
        data = _plain(graph, held, x, like)
    if graph.batch is not None:
        data.num_graphs = batches.size(graph)
        if "batch_size" not in data:
            data.batch_size = data.num_graphs
    return data if like.device.type == "cpu" else data.to(like.device)


def _plain(graph: Graph, held: dict[str, Any], x: Features, like: torch.Tensor) -> Data:
    held = {name: getattr(graph, name) for name in ("y", *MASKS, "edge_index")} | held
    if graph.types is not None:
        held.setdefault("edge_type", graph.types.of_edge)
    held = _tensors(held | _batching(graph, slice(None)), like)
    if not fixed_features(graph):
        held["x"] = _features(x, graph.extras.get(X_LAYOUT)).to(like.dtype)
        if "x" in graph.extras:
            held["x"] = held["x"].reshape(graph.extras["x"].shape)
    if ADJ_VALUES in graph.extras:
        shape, layout = (graph.n, graph.n), graph.extras[ADJ_LAYOUT]
        held["adj_t"] = _sparse(held["edge_index"].flip(0), held["adj_t"], shape, layout)
    return Data(**held, num_nodes=graph.n)


def _typed(graph: Graph, types: Types, x: Features, like: torch.Tensor) -> HeteroData:
    data, stores = HeteroData(), graph.extras.get(STORES, {})
    number = places_within(types.of_node)
    for k, kind in enumerate(types.node_types):
        nodes = np.flatnonzero(types.of_node == k)
        store = stores.get(kind, Store({}, {}, x.shape[1]))
        held = _rows(store, graph.extras.get(NODE_ROW), nodes) | _batching(graph, nodes)
        held = _tensors(held, like) | {"num_nodes": len(nodes)}
        if store.width:
            in_a_run = len(nodes) and nodes[-1] - nodes[0] == len(nodes) - 1
            rows = x[nodes[0] : nodes[-1] + 1] if in_a_run else x[nodes]
            held["x"] = _features(rows[:, : store.width], store.layout).to(like.dtype)
        data[kind].update(held)
    for k, key in enumerate(types.relations):
        edges, store = np.flatnonzero(types.of_edge == k), stores.get(key, Store({}, {}))
        held = _tensors(_rows(store, graph.extras.get(EDGE_ROW), edges), like)
        held["edge_index"] = torch.from_numpy(number[graph.edge_index.take(edges, axis=1)])
        if store.layout is not None:
            shape = (data[key[2]].num_nodes, data[key[0]].num_nodes)
            held["adj_t"] = _sparse(held["edge_index"].flip(0), held["adj_t"], shape, store.layout)
        data[key].update(held)
    return data


def _rows(store: Store, rows: Any, chosen: Array) -> dict[str, Any]:
    return {name: value[rows[chosen]] for name, value in store.rows.items()} | store.others


def _batching(graph: Graph, nodes: Array | slice) -> dict[str, Array]:
    if graph.batch is None:
        return {}
    sizes = np.bincount(graph.batch[nodes], minlength=batches.size(graph))
    return {"batch": graph.batch[nodes], "ptr": np.append(0, sizes.cumsum())}


def _tensors(held: dict[str, Any], like: torch.Tensor) -> dict[str, Any]:
    tensors = {name: _tensor(value) for name, value in held.items() if value is not None}
    for name in ("x", "edge_attr"):
        if torch.is_tensor(tensors.get(name)) and tensors[name].is_floating_point():
            tensors[name] = tensors[name].to(like.dtype)
    return tensors


def _tensor(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        return torch.from_numpy(value.copy())
    if isinstance(value, list):
        return list(value)
    return value.clone() if torch.is_tensor(value) else value


def _features(x: Features, layout: Any) -> torch.Tensor:
    too_big = sparse.issparse(x) and x.shape[0] * x.shape[1] > MAX_DENSE_FEATURES
    if layout is not None or too_big:
        x = sparse.coo_array(x)
        index, values = _tensor(np.stack(x.coords)), _tensor(x.data)
        return _sparse(index, values, x.shape, layout or torch.sparse_coo)
    return torch.from_numpy(dense(x)) if sparse.issparse(x) else _tensor(x)


def _sparse(index: torch.Tensor, values: torch.Tensor, shape: Any, layout: Any) -> torch.Tensor:
    shape = (*shape, *values.shape[1:])
    matrix = torch.sparse_coo_tensor(index, values, shape, check_invariants=False).coalesce()
    is_coo = layout in (torch.sparse_coo, torch.strided)
    return matrix if is_coo else matrix.to_sparse(layout=layout)
