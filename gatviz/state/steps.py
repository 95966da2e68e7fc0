"""The steps from settings to numbers. Each is a pure function, so that a Memo may skip it."""

from dataclasses import replace

import numpy as np

from gatviz.analysis.measures import Accuracy, accuracy
from gatviz.core.arrays import Array, Features
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.prediction import Prediction
from gatviz.core.trace import Conditions, LayerTrace, Model, Trace
from gatviz.core.training import Recipe, untrained
from gatviz.state.experiment import Experiment
from gatviz.state.settings import MEAN, Pairs


def random_network(experiment: Experiment, kind: str, heads: int) -> Network:
    return untrained(experiment.graph, Recipe(kind, heads=heads))


def existing_edges(experiment: Experiment, pairs: Pairs) -> Pairs:
    source, target = experiment.graph.edge_index
    return tuple(
        (a, b)
        for a, b in pairs
        if a != b and (b in source[target == a] or b in target[source == a])
    )


def without(experiment: Experiment, cuts: Pairs) -> Graph:
    return experiment.graph.without_edges(cuts) if cuts else experiment.graph


def conditions(temperature: float, mutes: Pairs) -> Conditions:
    return Conditions(temperature, muted=frozenset(mutes))


def inputs(model: Model, experiment: Experiment) -> Features:
    return model.inputs(experiment.graph)


def trace(model: Model, graph: Graph, conditions: Conditions, x: Features) -> Trace:
    return model.run(graph, conditions, x)


def unedited(model: Model, experiment: Experiment, conditions: Conditions, x: Features) -> Trace:
    return model.run(experiment.graph, replace(conditions, muted=frozenset()), x)


def flipped(graph: Graph, prediction: Prediction | None, unedited: Trace | None) -> Array:
    before = unedited.prediction if unedited else None
    if prediction is None or before is None or prediction.task == "values":
        return np.zeros(graph.n, bool)
    return prediction.differs_from(before)


def no_layer(graph: Graph) -> tuple[LayerTrace, ...]:
    return (LayerTrace(np.zeros((2, 0), np.int64), np.zeros((0, 1), np.float32), graph.n),)


def cells(
    layers: tuple[tuple[Array, bytes | None, bool], ...], graph: Graph, only: int | None
) -> tuple[Cells, ...]:
    """Layers that run on the same edges share their cells."""
    made: dict[tuple, Cells] = {}
    for edge_index, relations, per_relation in layers:
        if (key := (id(edge_index), relations, per_relation)) not in made:
            relation = None if relations is None else np.frombuffer(relations, np.int16)
            cells = Cells(edge_index, graph.n, relation, per_relation)
            made[key] = cells if only is None else cells.only(only)
    return tuple(made[id(edge_index), *rest] for edge_index, *rest in layers)


def alphas(layers: tuple[LayerTrace, ...], cells: tuple[Cells, ...]) -> tuple[Array, ...]:
    return tuple(c.values(layer.alpha) for c, layer in zip(cells, layers, strict=True))


def one_head(alpha: Array, head: int) -> Array:
    return alpha.mean(axis=0) if head == MEAN else alpha[head]


def baseline_accuracy(
    baselines: tuple[Network, ...],
    experiment: Experiment,
    graph: Graph,
    noise: float,
    held_out: Array,
) -> dict[str, Accuracy | None]:
    def trace(network: Network) -> Trace:
        return network.run(graph, x=experiment.noisy(network.inputs(experiment.graph), noise))

    return {k.kind + " with skip" * k.skip: accuracy(trace(k), held_out) for k in baselines}


def forced_uniform(
    model: Model, graph: Graph, mutes: Pairs, x: Features, held_out: Array
) -> Accuracy | None:
    return accuracy(model.run(graph, Conditions(uniform=True, muted=frozenset(mutes)), x), held_out)
