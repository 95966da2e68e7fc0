"""The state at one moment, and the numbers that follow from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from gatviz.analysis.baselines import Baselines
from gatviz.analysis.measures import NODE_MEASURES
from gatviz.analysis.metrics import Accuracy, accuracy
from gatviz.core.arrays import Array, Features
from gatviz.core.cells import Cells
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.prediction import Classes, Prediction
from gatviz.core.trace import Conditions, LayerTrace, Model, Trace
from gatviz.core.training import Recipe, untrained
from gatviz.data.scenes import DEFAULT_MIXING
from gatviz.layout.arrangement import Arrangement
from gatviz.state import library
from gatviz.state.experiment import Experiment, Roles
from gatviz.state.finding import Mistakes
from gatviz.state.memo import Memo
from gatviz.state.settings import MEAN, Edit, Pairs, Settings

CROWDED = 500  # on a graph with more nodes, a focused node opens its neighbourhood


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Each value is worked out when it is first read.

    A visitor's snapshots share one memo, so a step runs again only if its inputs have changed.
    """

    settings: Settings
    source: Experiment  # the whole batch, if there is one
    trained: Network | None = None  # our own network, as far as its training has got
    baselines: Baselines = ()  # those whose training has finished
    is_final: bool = True  # the network on show has finished training
    live_epoch: int | None = None
    memo: Memo = field(default_factory=Memo)

    @cached_property
    def experiment(self) -> Experiment:
        """The one graph on show."""
        return self.memo(self.source.member, self.settings.member)

    @cached_property
    def model(self) -> Model:
        if model := self.source.model or self.trained:
            return model
        recipe = self.memo(Recipe, self.settings.kind, Recipe.layers, self.settings.heads)
        return self.memo(untrained, self.experiment.graph, recipe)

    @cached_property
    def cannot(self) -> dict[str, str]:
        return self.memo(self.experiment.cannot)

    @cached_property
    def cuts(self) -> Pairs:
        return self.memo(_existing_edges, self.experiment.graph, self._asked("cut"))

    @cached_property
    def graph(self) -> Graph:
        whole = self.experiment.graph
        return self.memo(whole.without_edges, self.cuts) if self.cuts else whole

    @cached_property
    def conditions(self) -> Conditions:
        temperature = 1.0 if "temperature" in self.cannot else self.settings.temperature
        return self.memo(Conditions, temperature, False, frozenset(self._asked("mute")))

    @cached_property
    def extra_noise(self) -> float:
        return 0.0 if "noise" in self.cannot else self.settings.noise - self.experiment.noise

    @cached_property
    def features(self) -> Features:
        """What the first layer receives, noise included."""
        inputs = self.memo(self.model.inputs, self.experiment.graph)
        return self.memo(self.experiment.noisy, inputs, self.extra_noise)

    @cached_property
    def trace(self) -> Trace:
        return self.memo(self.model.run, self.graph, self.conditions, self.features)

    @cached_property
    def unedited(self) -> Trace | None:
        seen = self.experiment.graph, self.conditions.temperature, self.features
        return self.memo(_unedited, self.model, *seen) if self.active else None

    @cached_property
    def layers(self) -> tuple[LayerTrace, ...]:
        """A model whose only attention is a readout gets one layer with no cells."""
        return self.trace.layers or self.memo(_no_layer, self.graph.n)

    @cached_property
    def cells(self) -> tuple[Cells, ...]:
        # Bytes compare by value, so that cells outlast a pass that makes its relations anew.
        edges = tuple(
            (
                k.edge_index,
                None if k.relation is None else k.relation.astype(np.int16).tobytes(),
                k.per_relation,
            )
            for k in self.layers
        )
        return self.memo(_cells, edges, self.graph.n, self.relation)

    @cached_property
    def alphas(self) -> tuple[Array, ...]:
        """For each layer, (heads, cells)."""
        return self.memo(_alphas, self.layers, self.cells)

    @cached_property
    def shown_alpha(self) -> Array:
        return self.memo(_one_head, self.alphas[self.shown_layer], self.shown_head)

    @cached_property
    def prediction(self) -> Prediction | None:
        """For each node, where there is one that is worth showing."""
        return self.trace.prediction if self.is_trained and not self.trace.per_graph else None

    @property
    def predicted(self) -> Array | None:
        return self.prediction.predicted if isinstance(self.prediction, Classes) else None

    @cached_property
    def flipped(self) -> Array:
        return self.memo(_flipped, self.graph.n, self.prediction, self.unedited)

    @cached_property
    def mistakes(self) -> Mistakes:
        """Nodes or, for a model that predicts whole graphs, the graphs of the batch."""
        whole = self.source.as_a_whole if self.trace.per_graph else None
        if whole is not None:
            return Mistakes.of(whole, np.zeros(len(whole.output), bool))
        if self.prediction is None:
            return Mistakes(np.zeros(0, int), 0)
        return self.memo(Mistakes.of, self.prediction, self.held_out)

    @cached_property
    def accuracy(self) -> Accuracy | None:
        return self.memo(accuracy, self.trace, self.held_out)

    @cached_property
    def baseline_accuracy(self) -> dict[str, Accuracy | None]:
        seen = self.graph, self.extra_noise, self.held_out
        return self.memo(self.experiment.scores, self.baselines, *seen)

    @cached_property
    def mutes(self) -> Pairs:
        heads = dict(enumerate(map(len, self.alphas)))
        return tuple((k, head) for k, head in self._asked("mute") if head < heads.get(k, 0))

    @cached_property
    def active(self) -> tuple[Edit, ...]:
        """The edits in force. One whose head or edge is gone waits until that comes back."""
        kept = {"cut": self.cuts, "mute": self.mutes}
        return tuple(edit for edit in self.settings.edits if edit[1:] in kept[edit.action])

    def _asked(self, action: str) -> Pairs:
        edits = () if action in self.cannot else self.settings.edits
        return tuple((edit.a, edit.b) for edit in edits if edit.action == action)

    @property
    def arrangement(self) -> Arrangement:
        return self.experiment.arrangement(self.settings.springs)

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
        return self.source.rewired_from is not None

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
    def outer_layer(self) -> int | None:
        """The layer of the second hop around the focused node."""
        layer, heard = self.shown_layer, self.settings.heard
        return None if self.node is None else self.trace.outer_layer(layer, heard)

    @property
    def shown_cells(self) -> Cells:
        return self.cells[self.shown_layer]

    @property
    def relation(self) -> int | None:
        """The one relation on show, if the graph has it."""
        types, asked = self.graph.types, self.settings.relation
        return asked if types and asked in range(len(types.relations)) else None

    @property
    def readout(self) -> int:
        return max(min(self.settings.readout, len(self.trace.readouts) - 1), 0)

    @property
    def colours(self) -> list[str]:
        """What can colour the nodes here."""
        applies = {
            "error": self.prediction is not None and self.prediction.known.any(),
            "readout": self.trace.readouts,
        } | dict.fromkeys(NODE_MEASURES, self.trace.layers)
        return ["class", *(name for name, does in applies.items() if does)]

    @property
    def colour(self) -> str:
        asked = self.settings.colour
        return asked if asked == "class" or asked in self.colours else "class"

    def shown_settings(self) -> dict[str, Any]:
        """The settings as the page shows them."""
        shown = self.settings._replace(
            focus=self.node,
            layer=self.shown_layer,
            head=self.shown_head,
            member=min(self.settings.member, self.source.members - 1),
            split=self.source.graph.split if self.own_model else None,
            relation=self.relation,
            colour=self.colour,
            readout=self.readout,
            near=self.graph.n > CROWDED if self.settings.near is None else self.settings.near,
        )
        return shown._asdict() | ({"heads": len(self.alphas[0])} if self.own_model else {})

    def judged(self) -> Snapshot:
        """The same settings on enough nodes to tell two networks apart."""
        sample = library.sample(self.settings.graph, self.settings.seed)
        return replace(self, source=sample, memo=Memo()) if sample else self

    def at(self, **settings: Any) -> Snapshot:
        """The same graph and networks at other settings."""
        return replace(self, settings=self.settings._replace(**settings))

    def as_trained(self) -> Snapshot:
        """With no edits, at T = 1, and with the noise and the edges that the graph came with."""
        source, noise = self.source, self.experiment.noise
        settings = self.settings._replace(temperature=1.0, noise=noise, edits=(), focus=None)
        if source.rewired_from and self.live_epoch is None:  # a live run trains on the new wiring
            settings, source = settings._replace(mixing=DEFAULT_MIXING), source.rewired_from
        return self.memo(Snapshot, settings, source, self.trained, self.baselines, self.is_final)


def _existing_edges(graph: Graph, pairs: Pairs) -> Pairs:
    pairs = tuple(pair for pair in pairs if max(pair) < graph.n)
    return pairs and tuple(compress(pairs, graph.joins(*np.transpose(pairs))))


def _unedited(model: Model, graph: Graph, temperature: float, x: Features) -> Trace:
    return model.run(graph, Conditions(temperature), x)


def _flipped(n: int, prediction: Prediction | None, unedited: Trace | None) -> Array:
    before = unedited.prediction if unedited else None
    if prediction is None or before is None or prediction.task == "values":
        return np.zeros(n, bool)
    return prediction.differs_from(before)


def _no_layer(n: int) -> tuple[LayerTrace, ...]:
    return (LayerTrace(np.zeros((2, 0), np.int64), np.zeros((0, 1), np.float32), n),)


def _cells(
    layers: tuple[tuple[Array, bytes | None, bool], ...], n: int, only: int | None
) -> tuple[Cells, ...]:
    """Layers that run on the same edges share their cells."""
    made: dict[tuple, Cells] = {}
    for edge_index, relations, per_relation in layers:
        if (key := (id(edge_index), relations, per_relation)) not in made:
            relation = None if relations is None else np.frombuffer(relations, np.int16)
            cells = Cells(edge_index, n, relation, per_relation)
            made[key] = cells if only is None else cells.only(only)
    return tuple(made[id(edge_index), *rest] for edge_index, *rest in layers)


def _alphas(layers: tuple[LayerTrace, ...], cells: tuple[Cells, ...]) -> tuple[Array, ...]:
    return tuple(c.values(layer.alpha) for c, layer in zip(cells, layers, strict=True))


def _one_head(alpha: Array, head: int) -> Array:
    return alpha.mean(axis=0) if head == MEAN else alpha[head]
