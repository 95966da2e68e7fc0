"""One immutable moment of a visitor's state, and the numbers that follow from it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis.measures import Accuracy, accuracy
from gatviz.core.arrays import Array, Features
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.noise import MAX_NOISY_VALUES, with_noise
from gatviz.core.trace import Conditions, Model, Trace
from gatviz.core.training import Recipe, untrained
from gatviz.data.scenes import FAMILIES
from gatviz.state import library
from gatviz.state.stage import Memo, Stage
from gatviz.state.subject import Subject

MEAN = -1  # in place of a head: the mean of the layer's heads


class Edit(NamedTuple):
    """("mute", layer, head) or ("cut", node, node)."""

    action: str
    a: int
    b: int


def _subject(source: Subject, member: int) -> Subject:
    return source.member(member)


def _model(subject: Subject, trained: Network | None, kind: str, heads: int) -> Model:
    return subject.model or trained or untrained(subject.graph, Recipe(kind, heads=heads))


def _cannot(subject: Subject, own_model: Model | None) -> dict[str, str]:
    reasons = {}
    if np.prod(subject.graph.x.shape) > MAX_NOISY_VALUES:
        reasons["noise"] = "This graph has too many features to add noise to them all."
    if own_model is not None:
        reasons |= dict.fromkeys(("heads", "kind"), "Fixed by the model that you gave.")
        reasons["train"] = "This model is already trained."
        reasons |= own_model.cannot(subject.graph)
    elif subject.trainer is None:
        reasons["train"] = "Training needs labels, and this graph has none."
    return reasons


def _active(edits: tuple[Edit, ...], cannot: dict[str, str], subject: Subject) -> tuple[Edit, ...]:
    return tuple(
        edit
        for edit in map(Edit._make, edits)
        if edit.action not in cannot and (edit.action == "mute" or max(edit[1:]) < subject.graph.n)
    )


def _graph(subject: Subject, cuts: tuple[tuple[int, int], ...]) -> Graph:
    return subject.graph.without_edges(cuts) if cuts else subject.graph


def _conditions(
    temperature: float, mutes: tuple[tuple[int, int], ...], cannot: dict[str, str]
) -> Conditions:
    return Conditions(1.0 if "temperature" in cannot else temperature, muted=frozenset(mutes))


def _noisy(subject: Subject, inputs: Features, extra_noise: float) -> Features | None:
    return with_noise(inputs, subject.noise_draw(inputs), extra_noise) if extra_noise else None


def _features(inputs: Features, x: Features | None) -> Features:
    return inputs if x is None else x


def _trace(model: Model, graph: Graph, conditions: Conditions, x: Features) -> Trace:
    return model.run(graph, conditions, x)


def _unedited(
    model: Model, subject: Subject, conditions: Conditions, x: Features, active: tuple[Edit, ...]
) -> Trace | None:
    return model.run(subject.graph, replace(conditions, muted=frozenset()), x) if active else None


def _predicted(trace: Trace, is_trained: bool) -> Array | None:
    return trace.predicted if is_trained and not trace.per_graph else None


def _flipped(graph: Graph, predicted: Array | None, unedited: Trace | None) -> Array:
    if predicted is None or unedited is None:
        return np.zeros(graph.n, bool)
    return predicted != unedited.predicted


def _cells(edge_sets: tuple[Array, ...], graph: Graph) -> tuple[Cells, ...]:
    distinct = {id(edges): edges for edges in edge_sets}
    cells = {key: Cells(edges, graph.n) for key, edges in distinct.items()}
    return tuple(cells[id(edges)] for edges in edge_sets)


def _alphas(trace: Trace, cells: tuple[Cells, ...]) -> tuple[Array, ...]:
    return tuple(c.values(layer.alpha) for c, layer in zip(cells, trace.layers, strict=True))


def _shown_alpha(alphas: tuple[Array, ...], shown_layer: int, shown_head: int) -> Array:
    return (
        alphas[shown_layer].mean(axis=0) if shown_head == MEAN else alphas[shown_layer][shown_head]
    )


def _baseline_accuracy(
    baselines: tuple[Network, ...],
    subject: Subject,
    graph: Graph,
    inputs: Features,
    x: Features,
    extra_noise: float,
    held_out: Array,
) -> dict[str, Accuracy | None]:
    scores = {}
    for network in baselines:
        own = network.inputs(subject.graph)
        noisy = x if own is inputs else _noisy(subject, own, extra_noise)
        scores[network.kind] = accuracy(network.run(graph, x=noisy), held_out)
    return scores


def _forced_uniform(
    model: Model,
    graph: Graph,
    mutes: tuple[tuple[int, int], ...],
    x: Features,
    held_out: Array,
    cannot: dict[str, str],
) -> Accuracy | None:
    if "uniform" in cannot:
        return None
    return accuracy(model.run(graph, Conditions(uniform=True, muted=frozenset(mutes)), x), held_out)


class View:
    """Each Stage is computed when first read, if its inputs changed since the last view."""

    # The state's fields, as they stood.
    kind: str
    heads: int
    temperature: float
    noise: float
    focus: int | str | None
    layer: int
    head: int
    member: int
    edits: tuple[Edit, ...]

    def __init__(
        self,
        settings: dict[str, Any],
        source: Subject,
        trained: Network | None,
        baselines: tuple[Network, ...],
        memo: Memo,
        live_epoch: int | None = None,
    ) -> None:
        self.settings = settings
        vars(self).update({name: settings[name] for name in View.__annotations__})
        self.source, self.trained, self.baselines, self.memo = source, trained, baselines, memo
        self.own_model, self.live_epoch = source.model, live_epoch

    def judged(self) -> "View":
        """The view whose accuracy says whether attention matters: this one, or on more graphs."""
        name = self.settings["graph"]
        if name not in FAMILIES or FAMILIES[name].judged_on == 1:
            return self
        sample = library.sample(name, self.settings["seed"])
        return View(self.settings, sample, self.trained, self.baselines, {})

    def shown_settings(self) -> dict[str, Any]:
        """The state's fields as the page shows them."""
        shown = {"focus": self.node, "layer": self.shown_layer, "head": self.shown_head}
        if self.own_model is not None:
            shown["heads"] = len(self.alphas[0])
        return self.settings | shown

    subject = Stage(_subject)
    model = Stage(_model)
    cannot = Stage(_cannot)
    active = Stage(_active)
    graph = Stage(_graph)
    conditions = Stage(_conditions)
    inputs = Stage(lambda model, subject: model.inputs(subject.graph))
    x = Stage(_noisy)  # None while the model's own inputs stand
    features = Stage(_features)
    trace = Stage(_trace)
    unedited = Stage(_unedited)
    predicted = Stage(_predicted)  # a class for each node, where one is worth showing
    flipped = Stage(_flipped)
    cells = Stage(_cells)
    alphas = Stage(_alphas)  # for each layer, (heads, cells)
    shown_alpha = Stage(_shown_alpha)  # α in each of shown_cells
    accuracy = Stage(accuracy)
    baseline_accuracy = Stage(_baseline_accuracy)
    forced_uniform = Stage(_forced_uniform)

    @property
    def cuts(self) -> tuple[tuple[int, int], ...]:
        return tuple((a, b) for action, a, b in self.active if action == "cut")

    @property
    def mutes(self) -> tuple[tuple[int, int], ...]:
        return tuple((a, b) for action, a, b in self.active if action == "mute")

    @property
    def extra_noise(self) -> float:
        return (
            0.0 if "noise" in self.cannot else self.noise - getattr(self.subject.graph, "noise", 0)
        )

    @property
    def edge_sets(self) -> tuple[Array, ...]:
        return tuple(layer.edge_index for layer in self.trace.layers)

    @property
    def trained_on(self) -> Array:
        return self.subject.roles(self.model).trained_on

    @property
    def held_out(self) -> Array:
        return self.subject.roles(self.model).held_out

    @property
    def is_trained(self) -> bool:
        return self.own_model is not None or self.trained is not None

    @property
    def predicts_nodes(self) -> bool:
        return self.predicted is not None

    @property
    def node(self) -> int | None:
        """The focused node's position, or None if this graph has no such node."""
        if isinstance(self.focus, str):
            return self.subject.graph.node_numbers.get(self.focus)
        return self.focus if self.focus is not None and self.focus < self.graph.n else None

    @property
    def shown_layer(self) -> int:
        return min(self.layer, len(self.alphas) - 1)

    @property
    def shown_head(self) -> int:
        heads = len(self.alphas[self.shown_layer])
        return 0 if heads == 1 else min(self.head, heads - 1)

    @property
    def shown_cells(self) -> Cells:
        return self.cells[self.shown_layer]
