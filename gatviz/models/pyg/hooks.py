"""What the tap cannot learn from a softmax: a layer's arguments, pooling, and other attention."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch_geometric import nn
from torch_geometric.utils import degree

from gatviz.core.errors import InputError
from gatviz.data.pyg_values import edge_list, to_numpy
from gatviz.models.pyg import on_edges
from gatviz.models.pyg.internals import Softmax
from gatviz.models.pyg.record import Call, Pass, Site
from gatviz.models.pyg.tap import Tap

GATS = (nn.GATConv, nn.GATv2Conv)
SELECTING = (nn.TopKPooling, nn.SAGPooling)
MERGING = (nn.ASAPooling, nn.EdgePooling, nn.ClusterPooling, nn.PANPooling)
# PyG's attention layers in which no softmax over edges or pairs of nodes can be seen.
UNREADABLE = (
    nn.FAConv,
    nn.DNAConv,
    nn.FusedGATConv,
    nn.CuGraphGATConv,
    nn.attention.PerformerAttention,
    nn.attention.SGFormerAttention,
    nn.attention.PolynormerAttention,
)
NOT_SOFTMAX = "This model's attention is not a softmax, so it has no temperature."


def install(model: torch.nn.Module, tap: Tap) -> None:
    """Wire a private copy of a model to `tap`, for good."""

    def while_tapped(hook: Callable[..., None]) -> Callable[..., None]:
        return lambda *args: hook(tap.run, *args) if hasattr(tap, "run") else None

    for path, part in model.named_modules():
        if isinstance(part, nn.MessagePassing):
            names = list(inspect.signature(part.forward).parameters)
            enter = while_tapped(partial(_enter, names=names))
            part.register_forward_pre_hook(enter, with_kwargs=True)
            part.register_forward_hook(while_tapped(_leave))
        if isinstance(part, GATS):
            part.dropout = 0.0
            part.edge_updater = partial(_edge_updater, tap, part, part.edge_updater)
        if isinstance(part, SELECTING + MERGING):
            part.register_forward_hook(while_tapped(_pooled), with_kwargs=True)
        if isinstance(part, UNREADABLE):
            part.register_forward_hook(while_tapped(partial(_unreadable, path=path)))


def hidden_by_script(model: torch.nn.Module) -> list[str]:
    """A sentence for each scripted part that may hold attention, where no tap reaches."""
    scripted = {
        path: part
        for path, part in model.named_modules()
        if isinstance(part, torch.jit.ScriptModule)
    }
    return [
        f"Attention in {path} is neither shown nor changed: TorchScript hides it."
        for path, part in scripted.items()
        if path.rpartition(".")[0] not in scripted and hasattr(part, "forward")
        if any(word in str(part.inlined_graph) for word in ("softmax", "attention", "aten::exp("))
    ]


def _enter(run: Pass, conv: torch.nn.Module, args: Any, kwargs: Any, names: list[str]) -> None:
    given = dict(zip(names, args, strict=False)) | kwargs
    run.calls.append(Call(conv, {name: given[name] for name in (*names, *given) if name in given}))


def _leave(run: Pass, *_: Any) -> None:
    call = run.calls.pop()
    # Only which arguments were given is kept, so that the layer's tensors can be freed.
    given = {name: True for name, value in call.arguments.items() if value is not None}
    run.finished.append(Call(call.module, given))


def _unreadable(run: Pass, part: torch.nn.Module, *_: Any, path: str) -> None:
    run.leave_out(Site(path, part, [], None), "it has no softmax to read")


def _pooled(run: Pass, pool: torch.nn.Module, args: Any, kwargs: Any, output: Any) -> None:
    nodes = None
    if isinstance(pool, SELECTING):
        given = dict(zip(("x", "edge_index"), args, strict=False)) | kwargs
        size = len(given["x"])
        before = run.numberings.nodes(to_numpy(edge_list(given["edge_index"])), size, size)
        nodes = None if before is None else before[to_numpy(output[4])]
    run.numberings.add(to_numpy(edge_list(output[1])), len(output[0]), nodes)


def _edge_updater(
    tap: Tap, conv: Any, update: Callable[..., Any], edge_index: Any, *args: Any, **kwargs: Any
) -> torch.Tensor:
    """In a GAT, α is whatever edge_update returns, though it may never call a softmax.

    GATConv skips its softmax when there are no edges, and a subclass may weigh edges its own way.
    """
    is_stock = getattr(conv.edge_update, "__func__", None) in [gat.edge_update for gat in GATS]
    if not hasattr(tap, "run") or (is_stock and edge_list(edge_index).numel()):
        return update(edge_index, *args, **kwargs)
    run, tap.only_steering, tap.steered_softmax = tap.run, True, False
    alpha = update(edge_index, *args, **kwargs)
    site = tap.site(inspect.currentframe())
    targets = next(on_edges.edges_in_reach(site))[1].long()
    if len(targets) and not tap.steered_softmax:
        run.all_softmax = False
        if run.conditions.uniform:
            shares = 1 / degree(targets, dtype=alpha.dtype)[targets]
            alpha = shares.view(-1, *[1] * (alpha.dim() - 1)).expand_as(alpha).contiguous()
        elif run.steered:
            raise InputError(NOT_SOFTMAX)
    if not len(targets):
        alpha = alpha.new_zeros(0, conv.heads)
    alpha = on_edges.attend(run, site, Softmax(alpha, targets, None, 0), alpha, steer=False)
    tap.only_steering = False
    tap.gates.was_read(alpha)
    return alpha
