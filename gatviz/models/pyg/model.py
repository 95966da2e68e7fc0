"""A user's own PyTorch Geometric model, run as it is while its attention is recorded."""

import inspect
import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import torch
from scipy import sparse
from torch_geometric import nn

from gatviz.core.arrays import Array, Features, frozen, stored
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.trace import AS_TRAINED, Conditions, LayerTrace, Model, Trace
from gatviz.data.pyg_data import to_numpy
from gatviz.models.pyg.attention import ATTENTION, BIPARTITE, NOT_SOFTMAX, Pass, Tap
from gatviz.models.pyg.call import ADVICE, arguments, fixed_features, to_data
from gatviz.models.pyg.copy import private_copy
from gatviz.models.pyg.nodes import Numberings
from gatviz.models.pyg.output import class_scores, ends_in_sigmoid, tensors

# One lock for all models, since each pass borrows torch's one random number generator.
_RUNNING = threading.RLock()


class TorchModel(Model):
    """A snapshot of a module that holds GATConv or GATv2Conv layers.

    `call(model, data)` replaces the forward call that the module's signature suggests.
    """

    def __init__(self, module: torch.nn.Module, call: Callable[..., Any] | None = None) -> None:
        _check(module, call)
        self._model, self._call = private_copy(module), call
        self._convs = [part for part in self._model.modules() if isinstance(part, ATTENTION)]
        self._tap = Tap(self._model)
        self._reasons: WeakKeyDictionary[Graph, dict[str, str]] = WeakKeyDictionary()
        self._edges: WeakValueDictionary[int, Array] = WeakValueDictionary()
        self._latest: tuple[LayerTrace, ...] = ()  # keeps its edges alive for the next run
        self._sigmoid: bool | None = None
        self._describe(len(self._convs), [])

    def run(
        self, graph: Graph, conditions: Conditions = AS_TRAINED, x: Features | None = None
    ) -> Trace:
        if x is not None and x is not graph.x and (reason := fixed_features(graph)):
            raise InputError(reason)
        with _RUNNING:
            record, output = self._forward(graph, conditions, x)
            logits, per_graph = self._logits(output, graph)
            self._latest = tuple(
                LayerTrace(self._same_edges(layer.edge_index), frozen(layer.alpha), graph.n)
                for layer in record.layers
            )
            self._describe(len(record.layers), record.omitted)
            return Trace(graph, self._latest, logits, per_graph=per_graph)

    def cannot(self, graph: Graph) -> dict[str, str]:
        """Found by trying: only a run shows whether a model reads what it is given."""
        if graph not in self._reasons:
            with _RUNNING:
                record, output = self._forward(graph)
                reasons = {
                    "temperature": None if record.softmax else NOT_SOFTMAX,
                    "noise": fixed_features(graph) or self._why_no_noise(graph, record, output),
                    "cut": self._why_no_cut(graph, record),
                }
                self._reasons[graph] = {name: why for name, why in reasons.items() if why}
        return dict(self._reasons[graph])

    def _describe(self, shown: int, omitted: list[str]) -> None:
        layers = f"{shown} attention layer{'' if shown == 1 else 's'}"
        self.description = f"{type(self._model).__name__} (PyG), {layers}"
        if omitted:
            self.description += f"; {len(omitted)} more not shown: {omitted[0]}"

    def _forward(
        self,
        graph: Graph,
        conditions: Conditions = AS_TRAINED,
        x: Features | None = None,
        gradients: bool = False,
    ) -> tuple[Pass, Any]:
        like = next(self._convs[0].parameters())
        data = to_data(graph, x, like)
        record = self._tap.current = Pass(conditions, Numberings(graph.edge_index, graph.n))
        devices = [] if like.device.type == "cpu" else [like.device]
        with (
            torch.inference_mode(False),
            torch.set_grad_enabled(gradients),
            torch.random.fork_rng(devices, device_type=like.device.type),
        ):
            torch.default_generator.manual_seed(0)  # a model that samples gives one steady picture
            try:
                if self._call:
                    output = self._call(self._model, data)
                else:
                    positional, by_name = arguments(self._model, data)
                    output = self._model(*positional, **by_name)
            except InputError:
                raise
            except Exception as error:
                raise InputError(self._explain(error)) from error
        if not record.layers:
            raise InputError(
                f"No attention layer can be shown: {record.omitted[0]}"
                if record.omitted
                else "No GATConv or GATv2Conv ran; a call= must use the model that it is handed"
            )
        if not self._call and record.had_edge_features and not any(record.had_edge_features):
            raise InputError(
                "The model's layers have an edge_dim, but no edge features reached them. "
                f"Pass a PyG Data with edge_attr. {ADVICE}"
            )
        if not all(np.isfinite(layer.alpha).all() for layer in record.layers):
            raise InputError("The model's attention holds NaN: its weights or inputs overflow")
        return record, output

    def _explain(self, error: Exception) -> str:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200].rstrip(".: ")
        widths = [conv.in_channels for conv in self._convs]
        if any(isinstance(width, tuple | list) and width[0] != width[1] for width in widths):
            return f"{BIPARTITE} ({cause})"
        return f"The model failed on this graph ({cause}). {ADVICE}"

    def _logits(self, output: Any, graph: Graph) -> tuple[Array | None, bool]:
        scores, per_graph = class_scores(output, graph)
        if scores is None:
            return None, False
        if scores.shape[1] == 1 and ((scores >= 0) & (scores <= 1)).all():
            # Small logits look like probabilities, but their threshold is 0 and not 0.5.
            if self._sigmoid is None:
                next(self._convs[0].parameters()).requires_grad_()
                traced, _ = class_scores(self._forward(graph, gradients=True)[1], graph)
                self._sigmoid = ends_in_sigmoid(traced)
            if self._sigmoid:
                scores = scores.float().logit(eps=1e-7)
        return frozen(to_numpy(scores)), per_graph

    def _same_edges(self, edge_index: Array) -> Array:
        """An equal array from an earlier layer or run, if one is still in use."""
        for known in self._edges.values():
            if np.array_equal(known, edge_index):
                return known
        self._edges[id(edge_index)] = frozen(edge_index)
        return edge_index

    def _why_no_noise(self, graph: Graph, record: Pass, output: Any) -> str | None:
        x = graph.x.copy()
        values = stored(x)
        values += np.random.default_rng(0).standard_normal(values.shape, np.float32)
        if sparse.issparse(x) and not x.nnz:
            return None
        try:
            noisy, noisy_output = self._forward(graph, x=x)
        except InputError:
            return "The model fails on noisy features."
        before = [layer.alpha for layer in record.layers] + [*map(to_numpy, tensors(output))]
        after = [layer.alpha for layer in noisy.layers] + [*map(to_numpy, tensors(noisy_output))]
        return "The model ignores the features it is given." if _equal(before, after) else None

    def _why_no_cut(self, graph: Graph, record: Pass) -> str | None:
        source, target = graph.edge_index
        links = np.flatnonzero(source != target)
        if not len(links):
            return "The graph has no edges to cut."
        # Several, spread out: a model that pools first may drop any one of them.
        tried = links[:: max(1, len(links) // 16)]
        try:
            cut, _ = self._forward(graph.without_edges(graph.edge_index[:, tried].T.tolist()))
        except InputError:
            return "The model fails when an edge is missing."
        before, after = ([layer.edge_index for layer in run.layers] for run in (record, cut))
        return "The model ignores the edges it is given." if _equal(before, after) else None


def _equal(before: list[Array], after: list[Array]) -> bool:
    return len(before) == len(after) and all(map(np.array_equal, before, after))


def _check(module: Any, call: Any) -> None:
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"Expected a torch module, not {type(module).__name__}")
    if call is not None and not callable(call):
        raise InputError(f"call must be a function of (model, data), not {type(call).__name__}")
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("TorchScript hides a model's attention: pass the module before scripting")
    parts = dict(module.named_modules())
    convs = [name for name, part in parts.items() if isinstance(part, ATTENTION)]
    if (
        any(isinstance(part, nn.HeteroConv | nn.HANConv | nn.HGTConv) for part in parts.values())
        # to_hetero makes a copy of each layer for every source__relation__target.
        or (isinstance(module, torch.fx.GraphModule) and any("__" in name for name in convs))
        or (call is None and "x_dict" in inspect.signature(module.forward).parameters)
    ):
        raise InputError(
            "Heterogeneous models are not supported: gatviz shows one kind of node and edge"
        )
    if not convs:
        raise InputError(
            f"{type(module).__name__} has no GATConv or GATv2Conv layer. For other attention "
            "layers, pass their edges and weights to gatviz.recorded"
        )
