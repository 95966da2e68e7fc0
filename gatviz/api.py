"""The public functions that take any graph and any model. __init__.py lists all public names."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gatviz.analysis.baselines import BASELINES, baseline_plan
from gatviz.analysis.effects import Cutter
from gatviz.analysis.explanation import Explanation
from gatviz.analysis.findings import measure
from gatviz.analysis.report import Report
from gatviz.core import batches
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.trace import Conditions, Model, Trace
from gatviz.core.training import GIGABYTES, Epoch, Recipe, training
from gatviz.data.load import load
from gatviz.models.portable import PortableNetwork
from gatviz.models.resolve import as_model


def train(
    graph: Any,
    kind: str = "gat",
    layers: int = 2,
    heads: int = 8,
    hidden: int = 8,
    epochs: int | None = None,
    seed: int = 0,
    *,
    skip: bool = False,
    dropout: float | None = None,
    learning_rate: float | None = None,
    weight_decay: float | None = None,
    patience: int | None = None,
    gigabytes: float = GIGABYTES,
    progress: Callable[[Epoch], None] | None = None,
) -> PortableNetwork:
    """Train a network to classify the graph's nodes.

    kind    "gat", "gatv2", "uniform" (a plain mean over neighbours) or "features" (no graph).
    layers  1 to 4. With 2 or more, the last layer has one head and gives the logits. With 1, a
            linear classifier follows the attention layer.
    hidden  Features per head.
    epochs  None stops early on the validation nodes; a number runs exactly that many.
    skip    Each attention layer adds a linear map of the node's own input.

    Training that would take more than `gigabytes` of memory is refused before it starts.
    """
    settings = dropout, learning_rate, weight_decay, patience
    recipe = Recipe(
        kind, layers, heads, hidden, epochs, seed, *settings, skip=skip, gigabytes=gigabytes
    )
    for epoch in training(load(graph), recipe, watched=progress is not None):
        network = PortableNetwork.of(epoch.network)
        if progress:
            progress(epoch._replace(network=network))
    return network


def trace(
    graph: Any,
    network: Any,
    temperature: float = 1.0,
    *,
    call: Callable[..., Any] | None = None,
    output: str | None = None,
) -> Trace:
    """Run `network` on `graph`, and record each layer's attention.

    network  From `train`, a saved network's path, a PyG module, or recorded attention.
    call     `call(module, data)`, for a module whose forward takes something unusual.
    output   What the module returns, where its values and the labels leave that open: "logits",
             "probabilities", "values" (regression), "labels" (multi-label) or "none".
    """
    model = as_model(network, call, output)
    return model.run(model.matched(load(graph)), Conditions(temperature))


def explain(
    graph: Any,
    model: Any,
    node: int | str | None = None,
    *,
    member: int | None = None,
    call: Callable[..., Any] | None = None,
    output: str | None = None,
) -> Explanation:
    """Why this prediction? Each edge's flow of attention, beside the measured effect of its cut.

    node    A position, or an id as text. Leave it out for a model that predicts whole graphs.
    member  Which graph of a batch. `node` then counts within that graph.
    call, output  As for `trace`.
    """
    model = as_model(model, call, output)
    graph = model.matched(load(graph))
    if member is not None:
        graph = batches.member(graph, _whole_number("member", member))
    position = None if node is None else _position(graph, node)
    trace = model.run(graph)
    if trace.per_graph and node is not None:
        raise InputError("This model predicts whole graphs: pass member= in place of a node")
    if node is None and not (trace.per_graph or trace.readouts):
        raise InputError("Pass the node to explain: its position, or its id as text")
    if node is None and batches.size(graph) > 1:
        raise InputError(f"Pass member= to choose among these {batches.size(graph):,} graphs")
    return Cutter(model, trace).explain(position)


def assess(
    graph: Any,
    model: Any,
    metric: str | Callable[[Any, Any], Any] | None = None,
    *,
    baselines: bool = True,
    call: Callable[..., Any] | None = None,
    output: str | None = None,
) -> Report:
    """Does attention matter in this model? The report prints as the verdict.

    metric     "accuracy", "roc_auc", "rmse", "micro_f1", or a function of (output, data).
               By default, the one that fits the task.
    baselines  Whether to train the networks without attention, which takes most of the time.
    call, output  As for `trace`.
    """
    model = as_model(model, call, output)
    loaded = model.matched(load(graph))
    report = Report(
        measure(model, loaded, _scorer(metric, model, loaded) if callable(metric) else metric)
    )
    if not (baselines and report.takes_baselines and (plan := baseline_plan(loaded, model))):
        return report
    split, shape = plan

    def trained(kind: str, skip: bool) -> Network:
        epochs = training(loaded, replace(shape, kind=kind, skip=skip), split, watched=False)
        return deque(epochs, maxlen=1)[0].network

    return report.with_baselines(tuple((name, trained(*k)) for name, k in BASELINES.items()))


def _scorer(
    metric: Callable[[Any, Any], Any], model: Model, graph: Graph
) -> Callable[[Conditions], float]:
    def score(conditions: Conditions) -> float:
        value = metric(*model.returned(graph, conditions))
        try:
            return float(value)
        except (TypeError, ValueError, RuntimeError) as error:
            kind = type(value).__name__
            raise InputError(f"metric must return one number, not {kind}") from error

    return score


def _position(graph: Graph, node: Any) -> int:
    if isinstance(node, str):
        if node not in graph.node_numbers:
            raise InputError(f"No node has the id {node!r}. The last is {graph.node_ids[-1]!r}")
        return graph.node_numbers[node]
    position = _whole_number("node", node)
    if not 0 <= position < graph.n:
        raise InputError(
            f"There is no node at position {position}: they run from 0 to {graph.n - 1:,}. "
            "To give an id, pass it as text"
        )
    return position


def _whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool | np.bool_) or not hasattr(value, "__index__"):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    return int(value)
