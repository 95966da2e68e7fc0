"""What a user's model is called with: a fresh Data, and the arguments its signature asks for."""

from inspect import Parameter, signature
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric.data import Data
from torch_geometric.nn import Sequential
from torch_geometric.nn.models.basic_gnn import BasicGNN

from gatviz.core import batches
from gatviz.core.arrays import Features, dense
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.data.pyg_data import ADJ_LAYOUT, ADJ_VALUES, MASKS, X_LAYOUT

ADVICE = "To call it another way, pass call=lambda model, data: model(data.x, data.edge_index, …)"
EDGE_NAMES = ("edge_index", "adj_t", "adj", "edges")
EDGE_FEATURES = ("edge_attr", "edge_feat", "edge_weight", "edge_emb")
OPTIONAL = ("edge_attr", "edge_weight", "edge_type", "batch", "pos")
MAX_DENSE_FEATURES = 2**28  # 1 GiB of float32


def fixed_features(graph: Graph) -> str | None:
    """Why no other features can stand in for this graph's, if that is so."""
    if graph.extras.get(X_LAYOUT, torch.strided) is None:
        return "The Data has no features x to add noise to."
    if "x" in graph.extras and graph.extras["x"].dtype.kind != "f":
        return "The features are integers, which noise would turn into fractions."
    return None


def to_data(graph: Graph, x: Features | None, like: torch.Tensor) -> Data:
    """Copies throughout, as models change their inputs. `like` gives the device and precision."""
    held = {name: getattr(graph, name) for name in ("y", *MASKS, "batch")}
    held["edge_index"] = graph.edge_index
    for key, value in graph.extras.items():
        if not key.startswith(batches.NOTE):
            held[key.rpartition(":")[2]] = value
    held = {name: _tensor(value) for name, value in held.items() if value is not None}
    if not fixed_features(graph):
        held["x"] = _features(graph, graph.x if x is None else x)
    for name in ("x", "edge_attr"):
        if torch.is_tensor(held.get(name)) and held[name].is_floating_point():
            held[name] = held[name].to(like.dtype)
    if ADJ_VALUES in graph.extras:
        values, layout = held["adj_t"], graph.extras[ADJ_LAYOUT]
        shape = (graph.n, graph.n, *values.shape[1:])
        held["adj_t"] = _sparse(held["edge_index"].flip(0), values, shape, layout)
    if graph.batch is not None:
        held["ptr"] = _tensor(np.append(0, np.bincount(graph.batch).cumsum()))
        held["num_graphs"] = batches.size(graph)
        held.setdefault("batch_size", batches.size(graph))
    return Data(**held, num_nodes=graph.n).to(like.device)


def arguments(model: torch.nn.Module, data: Data) -> tuple[list[Any], dict[str, Any]]:
    """Positional and named arguments for `model`, going by the names in its signature."""
    every = list(signature(model.forward).parameters.values())
    if isinstance(model, Sequential) and all(p.name in ("args", "kwargs") for p in every):
        every = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in model.signature.param_dict]
    named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    edges = data.adj_t if "adj_t" in data else data.edge_index
    if not named:
        return ([data.x, edges] if every else []), {}
    takes_edges = any(p.name in EDGE_NAMES for p in named)
    required = [p for p in named if p.default is p.empty]
    if len(required) <= 1 and not takes_edges and named[0].name != "x":
        return [data], {}

    positional, by_name = [], {}
    for place, parameter in enumerate(named):
        name, needed = parameter.name, parameter in required
        if name in EDGE_NAMES:
            value = edges
        elif name == "x" or (name in data and (needed or name in OPTIONAL)):
            value = getattr(data, name)
        elif not needed:
            continue
        elif place == 0:
            value = data.x
        elif place == 1 and not takes_edges:
            value = edges
        elif "batch" in name and name != "batch_size":
            value = data.batch if "batch" in data else data.edge_index.new_zeros(data.num_nodes)
        elif name.startswith("edge_") and (name in OPTIONAL or "edge_attr" in data):
            value = data.edge_attr
        else:
            raise InputError(f"The model takes {name!r}, which the graph does not have. {ADVICE}")
        if parameter.kind is parameter.POSITIONAL_ONLY or (needed and place < 2):
            positional.append(value)
        else:
            by_name[name] = value
    if any(getattr(part, "edge_dim", None) for part in model.modules()):
        by_name |= _edge_features(every, data, by_name)
    elif isinstance(model, BasicGNN):
        by_name.pop("edge_attr", None)  # it always takes them, but GATv2Conv fails on them
    return positional, by_name


def _edge_features(every: list[Parameter], data: Data, given: dict[str, Any]) -> dict[str, Any]:
    """For a model that needs edge features, under another name than the data has for them."""
    names = [p.name for p in every if p.name.startswith(EDGE_FEATURES)]
    if "edge_attr" in names or (not names and any(p.kind is p.VAR_KEYWORD for p in every)):
        names = ["edge_attr"]
    if len(names) != 1 or given.get(names[0]) is not None:
        return {}
    held = [data[name] for name in (*names, "edge_attr", "edge_weight") if name in data]
    is_positional = any(p.name == names[0] and p.kind is p.POSITIONAL_ONLY for p in every)
    return {names[0]: held[0]} if held and not is_positional else {}


def _tensor(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        return torch.from_numpy(value.copy())
    if isinstance(value, list):
        return list(value)
    return value.clone() if torch.is_tensor(value) else value


def _features(graph: Graph, x: Features) -> torch.Tensor:
    if x.shape != graph.x.shape:
        raise InputError(f"x has shape {x.shape}; expected {graph.x.shape}")
    too_big = sparse.issparse(x) and graph.n * x.shape[1] > MAX_DENSE_FEATURES
    if X_LAYOUT in graph.extras or too_big:
        x = sparse.coo_array(x)
        layout = graph.extras.get(X_LAYOUT, torch.sparse_coo)
        return _sparse(_tensor(np.stack(x.coords)), _tensor(x.data), x.shape, layout)
    tensor = torch.from_numpy(dense(x)) if sparse.issparse(x) else _tensor(x)
    return tensor.reshape(graph.extras["x"].shape) if "x" in graph.extras else tensor


def _sparse(index: torch.Tensor, values: torch.Tensor, shape: Any, layout: Any) -> torch.Tensor:
    matrix = torch.sparse_coo_tensor(index, values, shape, check_invariants=False).coalesce()
    return (
        matrix if layout in (torch.sparse_coo, torch.strided) else matrix.to_sparse(layout=layout)
    )
