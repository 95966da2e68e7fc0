"""The state at one moment, and the numbers that follow from it."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis.measures import Accuracy, accuracy
from gatviz.core.arrays import Array, Features
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.trace import Conditions, Model, Trace
from gatviz.core.training import Recipe, untrained
from gatviz.layout.arrangement import Arrangement
from gatviz.state import library
from gatviz.state.experiment import Experiment, Roles
from gatviz.state.finding import Mistakes
from gatviz.state.memo import Memo, once

MEAN = -1  # in place of a head: the mean of the layer's heads
CROWDED = 500  # on a graph with more nodes, a focused node opens its neighbourhood

Pairs = tuple[tuple[int, int], ...]


class Edit(NamedTuple):
    """("mute", layer, head) or ("cut", node, node)."""

    action: str
    a: int
    b: int


class Settings(NamedTuple):
    """The fields of State, which describes them."""

    graph: str
    seed: int
    mixing: float
    member: int
    kind: str
    heads: int
    skip: bool
    temperature: float
    noise: float
    layer: int
    head: int
    focus: int | str | None
    edits: tuple[Edit, ...]
    heard: bool
    near: bool | None
    panel: str


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Each value is worked out when it is first read.

    A visitor's snapshots share one memo, so a step runs again only if its inputs have changed.
    """

    settings: Settings
    source: Experiment  # the whole batch, if there is one
    trained: Network | None = None  # our own network, as far as its training has got
    baselines: tuple[Network, ...] = ()  # those whose training has finished
    is_final: bool = True  # the network on show has finished training
    live_epoch: int | None = None
    memo: Memo = field(default_factory=Memo)

    @once
    def experiment(self) -> Experiment:
        """The one graph on show."""
        return self.memo(Experiment.member, self.source, self.settings.member)

    @once
    def model(self) -> Model:
        shape = self.settings.kind, self.settings.heads
        return self.source.model or self.trained or self.memo(_untrained, self.experiment, *shape)

    @once
    def cannot(self) -> dict[str, str]:
        return self.memo(Experiment.cannot, self.experiment)

    @once
    def cuts(self) -> Pairs:
        return self.memo(_existing_edges, self.experiment, self._asked("cut"))

    @once
    def graph(self) -> Graph:
        return self.memo(_without, self.experiment, self.cuts)

    @once
    def conditions(self) -> Conditions:
        temperature = 1.0 if "temperature" in self.cannot else self.settings.temperature
        return self.memo(_conditions, temperature, self._asked("mute"))

    @once
    def extra_noise(self) -> float:
        return 0.0 if "noise" in self.cannot else self.settings.noise - self.experiment.noise

    @once
    def features(self) -> Features:
        """What the first layer receives, noise included."""
        inputs = self.memo(_inputs, self.model, self.experiment)
        return self.memo(Experiment.noisy, self.experiment, inputs, self.extra_noise)

    @once
    def trace(self) -> Trace:
        return self.memo(_trace, self.model, self.graph, self.conditions, self.features)

    @once
    def unedited(self) -> Trace | None:
        if not self.active:
            return None
        return self.memo(_unedited, self.model, self.experiment, self.conditions, self.features)

    @once
    def cells(self) -> tuple[Cells, ...]:
        return self.memo(_cells, tuple(layer.edge_index for layer in self.trace.layers), self.graph)

    @once
    def alphas(self) -> tuple[Array, ...]:
        """For each layer, (heads, cells)."""
        return self.memo(_alphas, self.trace, self.cells)

    @once
    def shown_alpha(self) -> Array:
        return self.memo(_one_head, self.alphas[self.shown_layer], self.shown_head)

    @once
    def predicted(self) -> Array | None:
        """A class for each node, where one is worth showing."""
        return self.trace.predicted if self.is_trained and not self.trace.per_graph else None

    @once
    def flipped(self) -> Array:
        return self.memo(_flipped, self.graph, self.predicted, self.unedited)

    @once
    def mistakes(self) -> Mistakes:
        prediction = self.trace.prediction
        if prediction is None or prediction.per_graph:
            return Mistakes(np.zeros(0, int), 0)
        return self.memo(Mistakes.of, prediction, self.held_out)

    @once
    def accuracy(self) -> Accuracy | None:
        return self.memo(accuracy, self.trace, self.held_out)

    @once
    def baseline_accuracy(self) -> dict[str, Accuracy | None]:
        seen = self.experiment, self.graph, self.extra_noise, self.held_out
        return self.memo(_baseline_accuracy, self.baselines, *seen)

    @once
    def forced_uniform(self) -> Accuracy | None:
        if "uniform" in self.cannot:
            return None
        seen = self.graph, self.mutes, self.features, self.held_out
        return self.memo(_forced_uniform, self.model, *seen)

    @once
    def mutes(self) -> Pairs:
        heads = dict(enumerate(map(len, self.alphas)))
        return tuple((k, head) for k, head in self._asked("mute") if head < heads.get(k, 0))

    @once
    def active(self) -> tuple[Edit, ...]:
        """The edits in force. One whose head or edge is gone waits until that comes back."""
        kept = {"cut": self.cuts, "mute": self.mutes}
        return tuple(edit for edit in self.settings.edits if edit[1:] in kept[edit.action])

    def _asked(self, action: str) -> Pairs:
        edits = () if action in self.cannot else self.settings.edits
        return tuple((edit.a, edit.b) for edit in edits if edit.action == action)

    @property
    def arrangement(self) -> Arrangement:
        return self.experiment.arrangement()

    @property
    def roles(self) -> Roles:
        return self.experiment.roles(self.model)

    @property
    def held_out(self) -> Array:
        return self.roles.held_out

    @property
    def own_model(self) -> Model | None:
        return self.source.model

    @property
    def is_trained(self) -> bool:
        return self.own_model is not None or self.trained is not None

    @property
    def is_rewired(self) -> bool:
        return library.is_rewired(self.settings.graph, self.settings.mixing)

    @property
    def node(self) -> int | None:
        """The focused node's position, or None if this graph has no such node."""
        focus = self.settings.focus
        if isinstance(focus, str):
            return self.experiment.graph.node_numbers.get(focus)
        return focus if focus is not None and focus < self.graph.n else None

    @property
    def shown_layer(self) -> int:
        return min(self.settings.layer, len(self.alphas) - 1)

    @property
    def shown_head(self) -> int:
        heads = len(self.alphas[self.shown_layer])
        return 0 if heads == 1 else min(self.settings.head, heads - 1)

    @property
    def shown_cells(self) -> Cells:
        return self.cells[self.shown_layer]

    def shown_settings(self) -> dict[str, Any]:
        """The settings as the page shows them."""
        shown = self.settings._replace(
            focus=self.node,
            layer=self.shown_layer,
            head=self.shown_head,
            member=min(self.settings.member, self.source.members - 1),
            near=self.graph.n > CROWDED if self.settings.near is None else self.settings.near,
        )
        return shown._asdict() | ({"heads": len(self.alphas[0])} if self.own_model else {})

    def judged(self) -> "Snapshot":
        """The same settings on enough nodes to tell two networks apart."""
        sample = library.sample(self.settings.graph, self.settings.seed)
        return replace(self, source=sample, memo=Memo()) if sample else self

    def as_trained(self) -> "Snapshot":
        """With no edits, at T = 1, and with the noise and the edges that the graph came with."""
        settings = self.settings._replace(temperature=1.0, noise=self.experiment.noise, edits=())
        source = self.source
        if self.is_rewired and self.live_epoch is None:  # a live run trains on the new wiring
            settings = settings._replace(mixing=library.DEFAULT_MIXING)
            source = library.synthetic(settings.graph, settings.seed, settings.mixing)
        return self.memo(
            _other,
            settings._replace(focus=None),
            source,
            self.trained,
            self.baselines,
            self.is_final,
        )


def _other(
    settings: Settings,
    source: Experiment,
    trained: Network | None,
    baselines: tuple[Network, ...],
    is_final: bool,
) -> Snapshot:
    return Snapshot(settings, source, trained, baselines, is_final)


def _untrained(experiment: Experiment, kind: str, heads: int) -> Network:
    return untrained(experiment.graph, Recipe(kind, heads=heads))


def _existing_edges(experiment: Experiment, pairs: Pairs) -> Pairs:
    source, target = experiment.graph.edge_index
    return tuple(
        (a, b)
        for a, b in pairs
        if a != b and (b in source[target == a] or b in target[source == a])
    )


def _without(experiment: Experiment, cuts: Pairs) -> Graph:
    return experiment.graph.without_edges(cuts) if cuts else experiment.graph


def _conditions(temperature: float, mutes: Pairs) -> Conditions:
    return Conditions(temperature, muted=frozenset(mutes))


def _inputs(model: Model, experiment: Experiment) -> Features:
    return model.inputs(experiment.graph)


def _trace(model: Model, graph: Graph, conditions: Conditions, x: Features) -> Trace:
    return model.run(graph, conditions, x)


def _unedited(model: Model, experiment: Experiment, conditions: Conditions, x: Features) -> Trace:
    return model.run(experiment.graph, replace(conditions, muted=frozenset()), x)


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


def _one_head(alpha: Array, head: int) -> Array:
    return alpha.mean(axis=0) if head == MEAN else alpha[head]


def _baseline_accuracy(
    baselines: tuple[Network, ...],
    experiment: Experiment,
    graph: Graph,
    noise: float,
    held_out: Array,
) -> dict[str, Accuracy | None]:
    def trace(network: Network) -> Trace:
        return network.run(graph, x=experiment.noisy(network.inputs(experiment.graph), noise))

    return {k.kind + " with skip" * k.skip: accuracy(trace(k), held_out) for k in baselines}


def _forced_uniform(
    model: Model, graph: Graph, mutes: Pairs, x: Features, held_out: Array
) -> Accuracy | None:
    return accuracy(model.run(graph, Conditions(uniform=True, muted=frozenset(mutes)), x), held_out)
