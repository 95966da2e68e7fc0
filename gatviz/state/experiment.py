"""A graph to look at, with the model to show on it or the means to train one."""

import itertools
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis.baselines import Baselines, baseline_plan
from gatviz.analysis.metrics import Accuracy, accuracy
from gatviz.core import batches
from gatviz.core.arrays import Array, Features
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED, Graph
from gatviz.core.network import Network
from gatviz.core.noise import MAX_NOISY_VALUES, Noisy, noise_like
from gatviz.core.prediction import Prediction
from gatviz.core.split import split_of
from gatviz.core.trace import Model, Trace
from gatviz.core.training import Recipe
from gatviz.data.load import built_in_name, load
from gatviz.data.scenes import Scene
from gatviz.layout.arrangement import Arrangement, arrange
from gatviz.models.recorded.recording import Recorded
from gatviz.models.resolve import as_model
from gatviz.state.runs import Runs

_tokens = itertools.count()


class Roles(NamedTuple):
    """Masks of labelled nodes."""

    training: Array
    validation: Array  # their labels chose when training stopped
    held_out: Array


@dataclass(eq=False)
class Experiment:
    """Visitors may share an experiment, so nothing in it depends on their settings."""

    graph: Graph
    runs: Runs | None = None  # None when there is nothing to learn from
    model: Model | None = None  # the user's own; `runs` then trains only the baselines
    arranged: dict[bool, Arrangement] = field(default_factory=dict)  # by `springs`
    rewired_from: Experiment | None = None  # the same scene at its usual mixing
    token: int = field(default_factory=_tokens.__next__)  # tells a browser of another graph
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _noise: list[tuple[Features, Array]] = field(default_factory=list)
    _roles: Roles | None = None
    _other_split: Experiment | None = None

    @classmethod
    def of(cls, graph: Graph, model: Model | None = None) -> Experiment:
        if model is not None:
            graph = model.matched(graph)
            model.inputs(graph)  # a mismatch should fail here, not in the page
        if (graph.labels == UNLABELLED).all():
            return cls(graph, None, model)
        if model is None:
            split = split_of(graph)
            return cls(graph, Runs(lambda: (graph, split), Recipe()))
        return cls(graph, _baseline_runs(graph, model), model)

    @classmethod
    def given(cls, graph: Any, network: Any, **how: Any) -> Experiment | None:
        """From the arguments of `explore` and `export`; None for a built-in graph alone."""
        model = None if network is None else as_model(network, **how)
        if graph is None and isinstance(model, Recorded):
            graph = model.graph()
        if model is None:
            return None if graph is None or built_in_name(graph) else cls.of(load(graph))
        if graph is None:
            raise InputError("A network needs the graph to run on: pass that too")
        return cls.of(load(graph), model)

    def __reduce__(self) -> tuple[Any, ...]:
        """In another process, an experiment gets its own token and lock."""
        return Experiment, (self.graph, self.runs, self.model, self.arranged)

    @cached_property
    def members(self) -> int:
        return batches.size(self.graph)

    def member(self, k: int) -> Experiment:
        """One graph of a batch."""
        if self.members == 1:
            return self
        graph = batches.member(self.graph, min(k, self.members - 1))
        return Experiment(graph, self.runs, self.model)

    @cached_property
    def has_same_nodes(self) -> bool:
        """Whether every graph of the batch is about the same nodes, as with brain scans."""
        if self.graph.batch is None or np.ptp(np.bincount(self.graph.batch)):
            return False
        names = self.graph.names if self.graph.has_names else self.graph.own_ids
        return names == names[: self.graph.n // self.members] * self.members

    @cached_property
    def as_a_whole(self) -> Prediction | None:
        """The prediction for every graph of the batch, with nothing changed."""
        return None if self.model is None else self.model.predict(self.graph)

    def needs_a_pass(self, trace: Trace) -> bool:
        """Whether listing the mistakes would first have to run the model on the whole batch."""
        return trace.per_graph and "as_a_whole" not in vars(self)

    def with_split(self, split: int | None) -> Experiment:
        """A user's model with the masks of another of its graph's splits."""
        is_other = split != self.graph.split and split in range(self.graph.splits)
        if self.model is None or split is None or not is_other:
            return self
        other = self._other_split
        if other is None or other.graph.split != split:
            other = self._other_split = Experiment.of(self.graph.with_split(split), self.model)
            other.arranged = self.arranged
        return other

    @cached_property
    def titles(self) -> list[str]:
        """What the page calls each node: its name, with its id if others have that name too."""
        graph = self.graph
        if not graph.has_names:
            return graph.node_ids
        uses, form = Counter(graph.names), "{} ({})" if graph.bonds is None else "{}{}"
        return [
            (name if uses[name] == 1 and graph.bonds is None else form.format(name, id_))
            if name
            else id_
            for name, id_ in zip(graph.names, graph.node_ids, strict=True)
        ]

    def arrangement(self, springs: bool = False) -> Arrangement:
        springs = springs and self.graph.positions is not None
        with self._lock:
            if springs not in self.arranged:
                self.arranged[springs] = arrange(self.graph, springs)
        return self.arranged[springs]

    def cannot(self) -> dict[str, str]:
        """The controls that do not apply, each with the reason."""
        reasons = {}
        if np.prod(self.graph.x.shape) > MAX_NOISY_VALUES:
            reasons["noise"] = "This graph has too many features to add noise to them all."
        if self.model is not None:
            reasons |= dict.fromkeys(("heads", "kind"), "Fixed by the model that you gave.")
            reasons["train"] = "This model is already trained."
            reasons |= self.model.cannot(self.graph)
        elif self.runs is None:
            reasons["train"] = "Training needs labels, and this graph has none."
        return reasons

    def roles(self, model: Model) -> Roles:
        """All networks here share one split, so the first one answers for the rest."""
        if self._roles is None and isinstance(self.graph, Scene) and self.model is None:
            nobody, scored = np.zeros(self.graph.n, bool), self.graph.test_mask
            self._roles = Roles(nobody, nobody, ~nobody if scored is None else scored)
        self._roles = self._roles or _roles(self.graph, model)
        return self._roles

    @property
    def noise(self) -> float:
        """The σ that the graph's features already hold."""
        return self.graph.noise if isinstance(self.graph, Scene) else 0.0

    @property
    def unreliable(self) -> Array | None:
        return self.graph.unreliable if isinstance(self.graph, Scene) else None

    def noisy(self, inputs: Features, amount: float) -> Features:
        if not amount:
            return inputs
        noisy = Noisy(inputs, self._noise_draw(inputs), amount)
        # Our networks need no array of the sum, which on CiteSeer would be 49 MB for each visitor.
        is_ours = self.model is None or isinstance(self.model, Network)
        return noisy if is_ours and not isinstance(self.graph, Scene) else noisy.dense()

    def scores(
        self, networks: Baselines, graph: Graph, noise: float, held_out: Array
    ) -> dict[str, Accuracy | None]:
        """`graph` is this experiment's, less any edges that are cut."""
        return {
            name: accuracy(each.run(graph, x=self.noisy(each.inputs(self.graph), noise)), held_out)
            for name, each in networks
        }

    def _noise_draw(self, inputs: Features) -> Array:
        if isinstance(self.graph, Scene) and self.graph.noise_draw is not None:
            return self.graph.noise_draw
        with self._lock:
            for known, draw in self._noise:
                if known is inputs:
                    return draw
            # Two are enough: one for the inputs of the user's model, and one for our networks'.
            self._noise = [*self._noise[-1:], (inputs, noise_like(inputs))]
            return self._noise[-1][1]


def _roles(graph: Graph, model: Model) -> Roles:
    labelled = graph.labels != UNLABELLED
    if graph.y is None and graph.targets is not None and len(graph.targets) == graph.n:
        labelled |= ~np.isnan(graph.targets).all(axis=1)
    used, stopping = model.trained_on(graph) & labelled, graph.val_mask
    if stopping is None and isinstance(model, Network):
        with suppress(InputError):  # all of this graph's labels are for testing
            stopping = split_of(graph).validation
    validation = used & (False if stopping is None else stopping)
    return Roles(used & ~validation, validation, model.unseen(graph) & labelled)


def _baseline_runs(graph: Graph, model: Model) -> Runs | None:
    plan = baseline_plan(graph, model)
    return plan and Runs(lambda: (graph, plan[0]), plan[1])
