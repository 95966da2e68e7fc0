"""Recording and changing the attention inside a model's own forward pass."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch_geometric import nn
from torch_geometric.utils import degree, is_sparse, scatter, softmax

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.trace import Conditions, LayerTrace
from gatviz.data.pyg_data import edge_list, to_numpy
from gatviz.models.pyg.nodes import Numberings

ATTENTION = (nn.GATConv, nn.GATv2Conv)
SELECTING = (nn.TopKPooling, nn.SAGPooling)
MERGING = (nn.ASAPooling, nn.EdgePooling, nn.ClusterPooling, nn.PANPooling)
BIPARTITE = "Bipartite layers are not supported, since sources and targets must be the same nodes"
NOT_SOFTMAX = "This model's attention is not a softmax, so it has no temperature."


@dataclass
class Pass:
    """One forward pass: what is asked of it, and what it has shown so far."""

    conditions: Conditions
    numberings: Numberings
    layers: list[LayerTrace] = field(default_factory=list)
    omitted: list[str] = field(default_factory=list)  # why, for each call that is not shown
    softmax: bool = True
    attended: int = 0  # how often a layer has computed α
    had_edge_features: list[bool] = field(default_factory=list)  # for each call that takes them


class Tap:
    """Wires itself into a private copy for good. Set `current` before each forward pass."""

    current: Pass

    def __init__(self, model: torch.nn.Module) -> None:
        for part in model.modules():
            if isinstance(part, ATTENTION):
                part.dropout = 0.0
                # PyG's hooks get other arguments once it has generated code for a class.
                part.edge_updater = partial(self._attend, part, part.edge_updater)
                part.register_forward_pre_hook(self._entering)
                part.register_forward_hook(self._leaving)
            elif isinstance(part, SELECTING + MERGING):
                part.register_forward_hook(self._pooled, with_kwargs=True)

    def _entering(self, *_: Any) -> None:
        self._attended_before = self.current.attended

    def _leaving(self, conv: torch.nn.Module, *_: Any) -> None:
        if self.current.attended == self._attended_before:
            self.current.omitted.append(f"{type(conv).__name__} computes α outside edge_update")

    def _pooled(self, pool: torch.nn.Module, args: Any, kwargs: Any, output: Any) -> None:
        numberings, nodes = self.current.numberings, None
        if isinstance(pool, SELECTING):
            given = dict(zip(("x", "edge_index"), args, strict=False)) | kwargs
            before = numberings.nodes(_array(edge_list(given["edge_index"])), len(given["x"]))
            nodes = None if before is None else before[_array(output[4])]
        numberings.add(_array(edge_list(output[1])), len(output[0]), nodes)

    def _attend(
        self,
        conv: torch.nn.Module,
        update: Callable[..., Any],
        edge_index: Any,
        *args: Any,
        **inputs: Any,
    ) -> torch.Tensor:
        run, edges, size = self.current, edge_list(edge_index), _node_count(inputs)
        run.attended += 1
        if size is None:  # as in a readout from nodes to whole graphs
            run.omitted.append(BIPARTITE)
            return update(edge_index, *args, **inputs)
        if conv.edge_dim:
            run.had_edge_features.append(inputs.get("edge_attr", True) is not None)
        nodes = run.numberings.nodes(_array(edges), size)
        if conv.flow == "target_to_source" and not is_sparse(edge_index):
            edges = edges.flip(0)
        target, temperature = edges[1].long(), float(run.conditions.temperature)

        # Dividing the scores overflows at low T, and log α has underflowed where high T needs it.
        # So T > 1 scales the inputs, which LeakyReLU passes on, and T < 1 starts again from α.
        if temperature > 1 and _is_stock(conv):
            inputs, temperature = {k: _divided(v, temperature) for k, v in inputs.items()}, 1.0
        computed = update(edge_index, *args, **inputs)
        alpha = computed.flatten(1) if computed.dim() > 1 else computed[:, None]
        if not _is_stock(conv) and not _sums_to_one(alpha, target):
            run.softmax = False
        if run.conditions.uniform:
            alpha = (1 / degree(target, size)[target, None]).to(alpha.dtype).expand_as(alpha)
        elif temperature != 1:
            if not run.softmax:
                raise InputError(NOT_SOFTMAX)
            alpha = _tempered(alpha, target, temperature)

        if nodes is None:
            run.omitted.append("it runs on other nodes than the graph's own, as after clustering")
        else:
            muted = [head for layer, head in run.conditions.muted if layer == len(run.layers)]
            run.layers.append(LayerTrace(nodes[_array(edges)], to_numpy(alpha), size))
            if muted:
                alpha = alpha * alpha.new_tensor(~np.isin(np.arange(alpha.shape[1]), muted))
        return alpha.reshape(computed.shape).contiguous()


def _array(index: torch.Tensor) -> Array:
    return to_numpy(index.long())


def _node_count(inputs: dict[str, Any]) -> int | None:
    """From the per-node input of edge_updater. None if sources and targets differ in number."""
    given = inputs.get("alpha", inputs.get("x", next(iter(inputs.values()))))
    sides = given if isinstance(given, tuple | list) else [given]
    sizes = {len(side) for side in sides if side is not None} | set(inputs.get("size") or ())
    return len(sides[0]) if len(sizes - {None}) == 1 else None


def _is_stock(conv: torch.nn.Module) -> bool:
    """Whether the scores are PyG's own: LeakyReLU of a linear map of the inputs."""
    update, lin = getattr(conv.edge_update, "__func__", None), conv.lin_edge
    linear = lin is None or (isinstance(lin, nn.Linear) and lin.bias is None)
    return linear and update in (nn.GATConv.edge_update, nn.GATv2Conv.edge_update)


def _divided(value: Any, temperature: float) -> Any:
    if isinstance(value, tuple):
        return tuple(_divided(item, temperature) for item in value)
    return value * (1 / temperature) if torch.is_tensor(value) else value


def _sums_to_one(alpha: torch.Tensor, target: torch.Tensor) -> bool:
    sums = scatter(alpha.float(), target)[target]
    return bool((alpha >= 0).all() and ((sums - 1).abs() < 0.02).all())


def _tempered(alpha: torch.Tensor, target: torch.Tensor, temperature: float) -> torch.Tensor:
    """softmax(log α / T), in float64 on the CPU: not every device has it."""
    log, target = alpha.cpu().double().log(), target.cpu()
    gaps = log - scatter(log, target, reduce="max")[target]
    return softmax(torch.where(gaps.isinf(), gaps, gaps / temperature), target).to(alpha)
