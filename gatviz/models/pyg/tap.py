"""The tap: it watches a model's torch operations, and takes over each softmax that is attention."""

import inspect
from collections.abc import Callable
from types import FrameType
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch_geometric import nn
from torch_geometric.utils import scatter

from gatviz.core.errors import InputError
from gatviz.models.pyg import internals, on_edges, on_pairs
from gatviz.models.pyg.gates import Gates
from gatviz.models.pyg.internals import Softmax
from gatviz.models.pyg.record import Pass, Site
from gatviz.models.pyg.uses import Uses


class Tap(TorchFunctionMode):
    """Active inside `with tap:`, on that thread alone. Set `run` before each forward pass."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.run: Pass
        self.gates: Gates
        self.only_steering = False  # while a GAT subclass computes α its own way
        self.steered_softmax = False
        self._model = model
        self._paths = {id(part): path for path, part in model.named_modules()}
        self.uses = Uses()
        self._dealt_with = False  # the running operation gave weights that are shown or left out
        self._exponentiated = False
        self._handlers: dict[str, Callable[..., Any]] = {
            **dict.fromkeys(internals.DIVISIONS, self._division),
            **dict.fromkeys(("exp", "exp_"), self._exp),
            **dict.fromkeys(("softmax", "special_softmax"), self._softmax),
            **dict.fromkeys(internals.UNREAD_OPERATIONS, self._unread),
            internals.FUSED_SOFTMAX: self._fused_softmax,
            "multi_head_attention_forward": self._multi_head,
            "scaled_dot_product_attention": self._dot_product,
        }

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        self._dealt_with = False
        if handler := self._handlers.get(name):
            result = handler(_caller(), func, *args, **kwargs)
        else:
            result = func(*args, **kwargs)
        if isinstance(result, int | torch.Size | torch.dtype | torch.device | torch.layout):
            return result  # most operations only ask for a size or a type
        inputs = [*args, *kwargs.values()]
        if self.uses.followed:
            self.uses.see(name, inputs, result)
        self.gates.see(name, inputs, result)
        if self._dealt_with:
            self.gates.was_read(result)
        return result

    def site(self, frame: FrameType | None) -> Site:
        """The innermost part of the model that is running at `frame`."""
        frames = []
        while frame is not None and frame.f_code is not Tap.watch.__code__:
            if frame.f_globals.get("__name__") != torch.nn.Module.__module__:
                frames.append(frame)
            frame = frame.f_back
        owners = (outer.f_locals.get("self") for outer in frames)
        parts = [part for part in owners if isinstance(part, torch.nn.Module)]
        parts = [part for part in parts if not isinstance(part, torch.nn.Softmax)]
        own = [part for part in parts if id(part) in self._paths]
        if parts and not own and any(type(part) is type(self._model) for part in parts):
            raise InputError("A call= must use the model that it is handed")
        module = own[0] if own else self._model
        calls = self.run.calls
        return Site(self._paths[id(module)], module, frames, calls[-1] if calls else None)

    def watch(self, run: Pass, forward: Callable[[], Any]) -> Any:
        self.run, self._exponentiated, self.only_steering = run, False, False
        self.uses.followed.clear()
        self.gates = Gates(run, lambda: self.site(_caller()))
        try:
            with self:
                output = forward()
            self.gates.report()
            return output
        finally:
            del self.run, self.gates

    def _unread(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        self.run.leave_out(self.site(frame), f"gatviz cannot read {func.__name__.strip('_')}")
        return func(*args, **kwargs)

    def _exp(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        self._exponentiated |= not internals.in_pyg_softmax(frame)
        return func(*args, **kwargs)

    def _division(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        result = func(*args, **kwargs)
        if internals.in_pyg_softmax(frame):
            return self._pyg_softmax(frame, result)
        if not self._exponentiated or self.only_steering or not _is_dense(result):
            return result
        # An exponential and then a division may be a softmax that is written out by hand.
        site = self.site(frame)
        for _, targets in on_edges.edges_in_reach(site):
            if len(result) == len(targets) > 0 and _sums_to_one(result, targets.long()):
                self._exponentiated, self._dealt_with = False, True
                over = Softmax(result.log(), targets.long(), None, 0)
                return result.copy_(on_edges.attend(self.run, site, over, result))
        is_square = result.dim() > 1 and result.shape[-1] == result.shape[-2] > 1
        if is_square and (result >= 0).all() and ((result.sum(-1) - 1).abs() < 0.01).all():
            self._exponentiated = False
            return self._dense(frame, result.log(), result, -1)
        return result

    def _fused_softmax(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        alpha, site = func(*args, **kwargs), self.site(frame)
        inside = next(filter(internals.in_pyg_softmax, site.frames), None)
        return alpha if inside is None else self._pyg_softmax(inside, alpha)

    def _pyg_softmax(self, frame: FrameType, alpha: torch.Tensor) -> torch.Tensor:
        over, self._dealt_with = internals.softmax_arguments(frame), True
        if self.only_steering:
            self.steered_softmax = True
            return on_edges.steered(self.run, over, alpha)
        return on_edges.attend(self.run, self.site(frame.f_back), over, alpha)

    def _softmax(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        alpha = func(*args, **kwargs)
        given = dict(zip(("input", "dim"), args, strict=False)) | kwargs
        scores, dim = given["input"], given.get("dim", given.get("axis"))
        if not _is_dense(alpha) or not alpha.numel() or self.only_steering:
            return alpha
        if dim is None:  # torch's own choice for a softmax with no dim
            dim = 0 if alpha.dim() in (1, 3) else 1
        return self._dense(frame, scores, alpha, dim)

    def _dense(self, frame: FrameType, scores: torch.Tensor, alpha: torch.Tensor, dim: int) -> Any:
        site, dim = self.site(frame), dim % alpha.dim()
        self._dealt_with = isinstance(site.module, nn.JumpingKnowledge | nn.HANConv)
        if isinstance(site.module, nn.JumpingKnowledge):
            return alpha  # it weighs a node's own layers
        if isinstance(site.module, nn.HANConv):
            return on_pairs.weigh_relations(self.run, site, scores, alpha)
        if any(outer.f_code.co_name in on_edges.PASSING for outer in site.frames):
            # Its rows are edges, so it is over heads or channels, unless it runs down the rows.
            if dim == 0:
                self._dealt_with = True
                self.run.leave_out(
                    site, "it takes one softmax over all edges, not one for each node"
                )
            return alpha
        line = (site.path, frame.f_code, frame.f_lasti)
        layout = on_pairs.grid(self.run, site, alpha.shape, dim)
        if layout is None:
            # On another graph its width may equal the number of nodes, but only by chance.
            self.uses.not_attention.add(line)
        if line not in self.uses.not_attention:
            alpha, self._dealt_with = self._on_pairs(site, layout, scores, alpha), True
            self.uses.follow(alpha, line)
        return alpha

    def _on_pairs(self, site: Site, layout: Any, scores: torch.Tensor, alpha: torch.Tensor) -> Any:
        if isinstance(layout, on_pairs.Grid):
            return on_pairs.attend(self.run, site, layout, scores, alpha)
        self.run.leave_out(site, layout or on_pairs.NOT_NODES)
        return alpha

    def _multi_head(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        (query, key), heads, site = args[:2], args[4], self.site(frame)
        graphs = query.shape[1] if query.dim() == 3 else 1
        added = (args[7] is not None) + bool(args[9])  # a learned key, and a key of zeros
        shape = (graphs, heads, len(query), len(key) + added)
        layout = self._rows_last(site, shape)
        if layout is None:
            return func(*args, **kwargs)
        wants_weights = kwargs.get("need_weights", True)

        def softmax(scores: torch.Tensor, dim: int) -> torch.Tensor:
            scores = scores.view(shape)
            alpha = scores.softmax(dim) if wants_weights else _softmax_or_zeros(scores)
            return self._on_pairs(site, layout, scores, alpha).flatten(0, 1)

        attention = internals.multi_head_attention(softmax)
        if wants_weights:
            return attention(*args, **kwargs)
        # Only when it is asked for the weights does torch call a softmax.
        asked = {"need_weights": True, "average_attn_weights": False}
        return attention(*args, **kwargs | asked)[0], None

    def _dot_product(self, frame: FrameType, func: Any, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(("query", "key"), args, strict=False)) | kwargs
        site = self.site(frame)
        layout = self._rows_last(site, (*given["query"].shape[:-1], given["key"].shape[-2]))
        if layout is None:
            return func(*args, **kwargs)
        scores, values = on_pairs.dot_product_scores(*args, **kwargs)
        return self._on_pairs(site, layout, scores, _softmax_or_zeros(scores)) @ values

    def _rows_last(self, site: Site, shape: tuple[int, ...]) -> on_pairs.Grid | None:
        """The layout of (…, queries, keys). This is surely attention, so it is never ignored."""
        layout = on_pairs.grid(self.run, site, shape, len(shape) - 1)
        if isinstance(layout, on_pairs.Grid):
            return layout
        self.run.leave_out(site, layout or on_pairs.NOT_NODES)
        return None


def _caller() -> FrameType:
    """The frame that asked for the running operation, past torch's own wrappers."""
    frame: Any = inspect.currentframe()
    ours = __name__, Gates.__module__
    while frame.f_globals.get("__name__") in (*ours, "torch.overrides", functional.__name__):
        frame = frame.f_back
    return frame


def _is_dense(value: Any) -> bool:
    return torch.is_tensor(value) and value.layout == torch.strided and value.dim() > 0


def _softmax_or_zeros(scores: torch.Tensor) -> torch.Tensor:
    """As in torch's fused attention, a row that is wholly masked gets zeros and not NaN."""
    alpha = scores.softmax(-1)
    empty = scores.amax(-1, keepdim=True).isneginf()
    return alpha.masked_fill(empty, 0) if empty.any() else alpha


def _sums_to_one(alpha: torch.Tensor, targets: torch.Tensor) -> bool:
    sums = scatter(alpha.float(), targets)[targets]
    return bool((alpha >= 0).all() and ((sums - 1).abs() < 0.01).all())
