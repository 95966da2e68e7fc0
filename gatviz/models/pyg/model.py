"""A user's own torch model, run as it is while its attention is recorded."""

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import torch
from scipy import sparse

from gatviz.core.arrays import Array, Features, frozen, stored
from gatviz.core.errors import InputError, counted
from gatviz.core.graph import Graph
from gatviz.core.prediction import Prediction
from gatviz.core.trace import AS_TRAINED, Conditions, LayerTrace, Trace, TrainedElsewhere
from gatviz.data.pyg_values import to_numpy
from gatviz.models import outputs
from gatviz.models.pyg import hooks
from gatviz.models.pyg.call import ADVICE, TYPED_ADVICE, Caller, check_edge_features
from gatviz.models.pyg.copy import private_copy
from gatviz.models.pyg.data import fixed_features, is_typed, to_data
from gatviz.models.pyg.output import find, is_unclear, lone_value, stays_bounded, tensors
from gatviz.models.pyg.record import Pass
from gatviz.models.pyg.tap import Tap

# One lock for all models, since each pass borrows torch's one random number generator.
_RUNNING = threading.RLock()


class TorchModel(TrainedElsewhere):
    """A snapshot of a module with attention in it.

    `call(model, data)` replaces the forward call that the module's signature suggests, and
    `output` says what the model returns: one of outputs.OUTPUTS.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        call: Callable[..., Any] | None = None,
        output: str | None = None,
    ) -> None:
        _check(module, call)
        outputs.check_output(output)
        self._model, self._output = private_copy(module), output
        self._call = call or Caller(self._model)
        self._tap = Tap(self._model)
        hooks.install(self._model, self._tap)
        self._scripted = hooks.hidden_by_script(self._model)
        weights = (p for p in self._model.parameters() if p.is_floating_point())
        self._like = next(weights, torch.empty(0))
        self._reasons: WeakKeyDictionary[Graph, dict[str, str]] = WeakKeyDictionary()
        self._arrays: WeakValueDictionary[int, Array] = WeakValueDictionary()
        self._latest: tuple[LayerTrace, ...] = ()  # keeps its edges alive for the next run
        self._bounded: bool | None = None
        self.description = f"{type(self._model).__name__} (PyG)"

    def run(
        self, graph: Graph, conditions: Conditions = AS_TRAINED, x: Features | None = None
    ) -> Trace:
        if x is not None and x is not graph.x and (reason := fixed_features(graph)):
            raise InputError(reason)
        with _RUNNING:
            record, output = self._traced(graph, conditions, x)
            self._latest = tuple(layer.trace(graph.n, self._shared) for layer in record.layers)
            read = self._read(output, graph)
            unclear = [outputs.UNCLEAR] if read.get("task") == "unknown" else []
            trace = Trace(
                graph,
                self._latest,
                readouts=tuple(record.readouts),
                left_out=(*record.left_out, *self._scripted, *unclear),
                is_partial=bool(record.unread or self._scripted),
                **read,
            )
            self._describe(trace)
            return trace

    def predict(self, graph: Graph) -> Prediction | None:
        with _RUNNING:
            return Trace(graph, (), **self._read(self.output(graph), graph)).prediction

    def output(self, graph: Graph) -> Any:
        """Whatever the model returns, with nothing recorded."""
        data = self.data(graph)
        return self._forward(graph, lambda: self._call(self._model, data))

    def returned(self, graph: Graph, conditions: Conditions) -> tuple[Any, Any]:
        with _RUNNING:
            return self._traced(graph, conditions)[1], self.data(graph)

    def data(self, graph: Graph, x: Features | None = None) -> Any:
        """The fresh Data or HeteroData that the model is run on."""
        with torch.inference_mode(False):
            return to_data(graph, x, self._like)

    def cannot(self, graph: Graph) -> dict[str, str]:
        """Found by trying: only a run shows whether a model reads what it is given."""
        if graph not in self._reasons:
            with _RUNNING:
                record, output = self._traced(graph)
                before = _results(record, output)
                reasons = {
                    "temperature": None if record.all_softmax else hooks.NOT_SOFTMAX,
                    "noise": fixed_features(graph) or self._why_no_noise(graph, before),
                    "cut": self._why_no_cut(graph, before),
                }
                self._reasons[graph] = {name: why for name, why in reasons.items() if why}
        return dict(self._reasons[graph])

    def _describe(self, trace: Trace) -> None:
        counts = {"attention layer": len(trace.layers), "readout": len(trace.readouts)}
        parts = [counted(n, what) for what, n in counts.items() if n]
        self.description = f"{type(self._model).__name__} (PyG), {' and '.join(parts)}"
        if trace.left_out:
            more = f" (And {len(trace.left_out) - 1} more.)" * (len(trace.left_out) > 1)
            self.description += f". {trace.left_out[0]}{more}"

    def _forward(self, graph: Graph, forward: Callable[[], Any]) -> Any:
        device = self._like.device
        forked = torch.random.fork_rng([device] * (device.type != "cpu"), device_type=device.type)
        with _RUNNING, torch.inference_mode(False), torch.no_grad(), forked:
            torch.default_generator.manual_seed(0)  # a model that samples gives one steady picture
            try:
                return forward()
            except InputError:
                raise
            except Exception as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())[:200].rstrip(".: ")
                advice = TYPED_ADVICE if is_typed(graph) else ADVICE
                raise InputError(f"The model failed on this graph ({cause}). {advice}") from error

    def _traced(
        self, graph: Graph, conditions: Conditions = AS_TRAINED, x: Features | None = None
    ) -> tuple[Pass, Any]:
        data = self.data(graph, x)
        held = {name for store in data.stores for name in store}
        record = Pass(graph, conditions, data)
        output = self._forward(
            graph, lambda: self._tap.watch(record, lambda: self._call(self._model, data))
        )
        if self._tap.uses.settle():
            return self._traced(graph, conditions, x)
        if not record.layers and not record.readouts:
            none = f"No softmax over edges or nodes ran in {type(self._model).__name__}."
            why = [*record.left_out, *self._scripted, none][0]
            raise InputError(
                f"{why} Attention that is computed another way can be passed to gatviz.recorded"
            )
        check_edge_features(self._call, record, held)
        alphas = [alpha for layer in record.layers for alpha in layer.alphas]
        if not all(np.isfinite(a.sum()) for a in (*alphas, *(r.alpha for r in record.readouts))):
            raise InputError("The model's attention holds NaN: its weights or inputs overflow")
        return record, output

    def _read(self, output: Any, graph: Graph) -> dict[str, Any]:
        """Trace's arguments for what the model returned."""
        task, stated = outputs.task_of(graph, self._output), self._output is not None
        found = None if self._output == "none" else find(output, graph, task, stated)
        if found is None and not stated and (found := lone_value(output, graph)):
            task = "values"
        if found is None:
            return {"output": None}
        scores, where = to_numpy(found.scores), {"per_graph": found.per_graph, "rows": found.rows}
        if not stated and task != "values" and is_unclear(scores, graph, task):
            return {"output": frozen(scores), "task": "unknown", **where}

        def is_bounded() -> bool:
            if self._bounded is None:
                self._bounded = stays_bounded(self._model, graph, scores_on)
            return self._bounded

        def scores_on(part: Graph) -> torch.Tensor | None:
            again = find(self.output(part), part, task, stated)
            return None if again is None else again.scores

        scores = outputs.as_logits(scores, task, self._output, is_bounded)
        return {"output": frozen(scores), "task": task, **where}

    def _shared(self, array: Array) -> Array:
        """An equal array from an earlier layer or run, if one is still in use."""
        for known in self._arrays.values():
            if known is array or np.array_equal(known, array):
                return known
        self._arrays[id(array)] = frozen(array)
        return array

    def _why_no_noise(self, graph: Graph, before: list[Array]) -> str | None:
        x = graph.x.copy()
        values = stored(x)
        values += np.random.default_rng(0).standard_normal(values.shape, np.float32)
        if sparse.issparse(x) and not x.nnz:
            return None
        try:
            after = _results(*self._traced(graph, x=x))
        except InputError:
            return "The model fails on noisy features."
        return "The model ignores the features it is given." if _equal(before, after) else None

    def _why_no_cut(self, graph: Graph, before: list[Array]) -> str | None:
        source, target = graph.edge_index
        links = np.flatnonzero(source != target)
        if not len(links):
            return "The graph has no edges to cut."
        # Try several edges, because a model that pools first may drop any one of them.
        tried = graph.edge_index[:, links[:: max(1, len(links) // 16)]]
        try:
            after = _results(*self._traced(graph.without_edges(tried.T.tolist())))
        except InputError:
            return "The model fails when an edge is missing."
        return "The model ignores the edges it is given." if _equal(before, after) else None


def _results(record: Pass, output: Any) -> list[Array]:
    attention = [part for layer in record.layers for part in (*layer.edges, *layer.alphas)]
    return [*attention, *map(to_numpy, tensors(output))]


def _equal(before: list[Array], after: list[Array]) -> bool:
    return len(before) == len(after) and all(map(np.array_equal, before, after, strict=True))


def _check(module: Any, call: Any) -> None:
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"Expected a torch module, not {type(module).__name__}")
    if call is not None and not callable(call):
        raise InputError(f"call must be a function of (model, data), not {type(call).__name__}")
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("TorchScript hides a model's attention: pass the module before scripting")
