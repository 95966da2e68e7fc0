"""Calling a user's model with the arguments that its signature asks for."""

from contextlib import suppress
from inspect import Parameter, signature
from typing import Any

import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.nn import MessagePassing, Sequential
from torch_geometric.nn.models.basic_gnn import BasicGNN
from torch_geometric.utils import to_dense_adj, to_dense_batch

from gatviz.core.errors import InputError
from gatviz.models.pyg.record import Pass

ADVICE = "To call it another way, pass call=lambda model, data: model(data.x, data.edge_index, …)"
TYPED_ADVICE = ADVICE.replace("data.x, data.edge_index", "data.x_dict, data.edge_index_dict")
EDGE_NAMES = ("edge_index", "adj_t", "adj", "edges")
EDGE_FEATURES = ("edge_attr", "edge_feat", "edge_weight", "edge_emb")
OPTIONAL = ("edge_attr", "edge_weight", "edge_type", "batch", "pos")
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
MAX_ADJACENCY = 2**28  # entries of a dense adjacency matrix: 1 GiB of float32


class Caller:
    """A `call(model, data)` that goes by the names in the model's signature."""

    def __init__(self, model: torch.nn.Module) -> None:
        self._parameters, inner = _parameters(model)
        self._named = [p for p in self._parameters if p.kind not in VARIADIC]
        # With *args or **kwargs, the names do not tell all that the model would read.
        self.is_vague = len(self._named) < len(self._parameters)
        parts = list(model.modules())
        self._has_edge_dim = any(getattr(part, "edge_dim", None) for part in parts)
        self._is_basic = isinstance(inner, BasicGNN)
        self._is_dense = not any(isinstance(part, MessagePassing) for part in parts)

    def __call__(self, model: torch.nn.Module, data: Data | HeteroData) -> Any:
        if not self._parameters:
            return model()
        names = [p.name.removesuffix("_dict") for p in self._named]
        required = [p for p in self._named if p.default is p.empty]
        takes_edges = any(name in EDGE_NAMES for name in names)
        if names and len(required) <= 1 and not takes_edges and names[0] != "x":
            return model(data)
        held = self._attributes(data, names)
        edges = held.get("adj_t", held.get("edge_index"))
        if not names:
            return model(held.get("x"), edges)

        values = {}
        for place, (name, parameter) in enumerate(zip(names, self._named, strict=True)):
            needed = parameter in required
            if name in EDGE_NAMES:
                value = held.get(name, edges) if self._is_dense else edges
            elif name == "x" or (name in held and (needed or name in (*OPTIONAL, "mask"))):
                value = held.get(name)
                if parameter.name == "edge_label_index" and isinstance(value, dict):
                    # A link predictor scores the links of one relation.
                    value = next(iter(value.values())) if len(value) == 1 else value
            elif not needed:
                continue
            elif place == 0:
                value = held.get("x")
            elif place == 1 and not takes_edges:
                value = edges
            elif "batch" in name and name != "batch_size":
                value = held["batch"] if "batch" in held else _one_graph(data)
            elif name.startswith("edge_") and (name in OPTIONAL or "edge_attr" in held):
                value = held.get("edge_attr")
            else:
                raise InputError(f"The model takes {name!r}, which the graph lacks. {ADVICE}")
            values[parameter.name] = value
        if self._has_edge_dim:
            values |= self._edge_features(held, values)
        elif self._is_basic:
            values.pop("edge_attr", None)  # it always takes them, but GATv2Conv fails on them

        by_place = [
            place
            for place, p in enumerate(self._named)
            if p.name in values and (p.kind is p.POSITIONAL_ONLY or (p in required and place < 2))
            if p.kind is not p.KEYWORD_ONLY
        ]
        first = self._named[: max(by_place, default=-1) + 1]
        positional = [values.pop(p.name, p.default) for p in first]
        return model(*positional, **values)

    def _attributes(self, data: Data | HeteroData, names: list[str]) -> dict[str, Any]:
        """The data's attributes by name. In a HeteroData, each is a dict by type."""
        if isinstance(data, HeteroData):
            held = dict(data.stores[0])
            for name in {*names, "x", "edge_index", "adj_t", "edge_attr", "edge_weight", "batch"}:
                with suppress(KeyError):
                    held[name] = data.collect(name)
            return held
        held = data.to_dict()
        if self._is_dense and "adj" in names and "adj" not in held:
            held |= _dense_inputs(data, padded="mask" in names or held.get("num_graphs", 1) > 1)
        return held

    def _edge_features(self, held: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """For a model that needs edge features, under another name than the data has for them."""
        names = [p.name for p in self._named if p.name.startswith(EDGE_FEATURES)]
        takes_any = any(p.kind is p.VAR_KEYWORD for p in self._parameters)
        if "edge_attr" in names or (not names and takes_any):
            names = ["edge_attr"]
        if len(names) != 1 or given.get(names[0]) is not None:
            return {}
        found = [held[name] for name in (*names, "edge_attr", "edge_weight") if name in held]
        return {names[0]: found[0]} if found else {}


def check_edge_features(caller: Any, record: Pass, held: set[str]) -> None:
    """Edge features that the model was built for, or that the data has, must not get lost."""
    calls = record.finished
    built_for = [call for call in calls if getattr(call.module, "edge_dim", None)]
    if isinstance(caller, Caller):
        if built_for and not any("edge_attr" in call.arguments for call in built_for):
            raise InputError(
                "The model's layers have an edge_dim, but no edge features reached them. "
                f"Pass a PyG Data with edge_attr. {ADVICE}"
            )
        for name in held & {"edge_weight", "edge_type"} if caller.is_vague else ():
            takers = [c for c in calls if name in signature(c.module.forward).parameters]
            if takers and not any(name in call.arguments for call in takers):
                raise InputError(
                    f"The data has {name}, but the model takes *args or **kwargs, so it is "
                    f"unclear whether to pass it. {ADVICE}"
                )
    blind = [call for call in calls if getattr(call.module, "edge_dim", True) is None]
    given = [call for call in calls if "edge_attr" in call.arguments]
    read = len(given) > sum("edge_attr" in call.arguments for call in blind)
    if blind and "edge_attr" in held and not read:
        kind = type(blind[0].module).__name__
        record.left_out[f"{kind} ignores the data's edge_attr, as it has no edge_dim."] = None


def _parameters(model: torch.nn.Module) -> tuple[list[Parameter], torch.nn.Module]:
    """The parameters of `forward`, and whose they are: a wrapper has those of what it wraps."""
    own = list(signature(model.forward).parameters.values())
    named, children = [p for p in own if p.kind not in VARIADIC], list(model.children())
    if isinstance(model, Sequential) and not named:
        names = model.signature.param_dict
        return [Parameter(name, Parameter.POSITIONAL_ONLY) for name in names], model
    if len(named) == len(own) or len(children) != 1 or isinstance(model, MessagePassing):
        return own, model
    inner, wrapped = _parameters(children[0])
    if named and not any(p.name in EDGE_NAMES for p in inner):
        return own, model
    rest = [p for p in inner[len(named) :] if p.name not in {q.name for q in named}]
    if not any(p.kind is p.VAR_KEYWORD for p in own):
        by_place = (p for p in rest if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
        rest = [p.replace(kind=p.POSITIONAL_ONLY) for p in by_place]
    return named + rest, wrapped


def _one_graph(data: Data | HeteroData) -> Any:
    """The batch vector of a lone graph."""
    if isinstance(data, HeteroData):
        sizes = data.num_nodes_dict.items()
        return {kind: data.edge_stores[0].edge_index.new_zeros(size) for kind, size in sizes}
    return data.edge_index.new_zeros(data.num_nodes)


def _dense_inputs(data: Data, padded: bool) -> dict[str, Any]:
    """What PyG's dense layers take: an adjacency matrix, and for a batch, padding and a mask."""
    batch = data.batch if "batch" in data else _one_graph(data)
    sizes = batch.bincount()
    if len(sizes) * int(sizes.max()) ** 2 > MAX_ADJACENCY:
        raise InputError(f"A dense adjacency matrix may have at most {MAX_ADJACENCY:,} entries")
    adj = to_dense_adj(data.edge_index, batch, data.edge_weight).to(data.x.dtype)
    if not padded:
        return {"adj": adj[0]}
    x, mask = to_dense_batch(data.x, batch)
    return {"x": x, "adj": adj, "mask": mask}
