"""A graph to look at, with the model to show on it or the means to train one."""

import itertools
import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array, Features
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED, Graph
from gatviz.core.network import Network
from gatviz.core.noise import noise_like
from gatviz.core.split import split_of, split_within
from gatviz.core.trace import Model
from gatviz.core.training import Recipe
from gatviz.data.load import built_in_name, load
from gatviz.data.scenes import Scene
from gatviz.layout.arrangement import Arrangement, arrange
from gatviz.models.recorded.recording import Recorded
from gatviz.models.resolve import as_model
from gatviz.state.runs import Trainer

_tokens = itertools.count()


class Roles(NamedTuple):
    """Masks of labelled nodes."""

    trained_on: Array
    held_out: Array


@dataclass(eq=False)
class Subject:
    """Visitors may share a subject, so nothing in it depends on their settings."""

    graph: Graph
    trainer: Trainer | None = None  # None when there is nothing to learn from
    model: Model | None = None  # the user's own, which takes the place of the trainer's
    lock: threading.Lock = field(default_factory=threading.Lock)
    _arranged: Arrangement | None = None
    _noise: list[tuple[Features, Array]] = field(default_factory=list)
    _roles: Roles | None = None

    @classmethod
    def of(cls, graph: Graph, model: Model | None = None) -> "Subject":
        """A real graph. With a model, the trainer makes only the baselines."""
        if model is not None:
            graph = model.matched(graph)
            model.inputs(graph)  # a mismatch should fail here, not in the page
        if (graph.labels == UNLABELLED).all():
            return cls(graph, None, model)
        if model is None:
            split = split_of(graph)
            return cls(graph, Trainer(lambda: (graph, split), Recipe()))
        return cls(graph, _baseline_trainer(graph, model), model)

    @classmethod
    def given(cls, graph: Any, network: Any, call: Any = None) -> "Subject | None":
        """From the arguments of `explore` and `export`; None for a built-in graph alone."""
        model = None if network is None else as_model(network, call)
        if graph is None and isinstance(model, Recorded):
            graph = model.graph()
        if model is None:
            return None if graph is None or built_in_name(graph) else cls.of(load(graph))
        if graph is None:
            raise InputError("A network needs the graph to run on: pass that too")
        return cls.of(load(graph), model)

    @cached_property
    def members(self) -> int:
        return batches.size(self.graph)

    @cached_property
    def token(self) -> int:
        """Tells a browser when it is shown another graph."""
        return next(_tokens)

    @cached_property
    def rank(self) -> Array:
        """Each node's row in the matrix."""
        return self.arranged.rank

    def member(self, k: int) -> "Subject":
        """One graph of a batch."""
        if self.members == 1:
            return self
        graph = batches.member(self.graph, min(k, self.members - 1))
        return Subject(graph, self.trainer, self.model)

    @property
    def arranged(self) -> Arrangement:
        with self.lock:
            self._arranged = self._arranged or arrange(self.graph)
        return self._arranged

    def roles(self, model: Model) -> Roles:
        """All of a subject's networks share one split, so the first one answers for the rest."""
        if self._roles is None and isinstance(self.graph, Scene) and self.model is None:
            scored = self.graph.test_mask
            self._roles = Roles(
                np.zeros(self.graph.n, bool),
                np.ones(self.graph.n, bool) if scored is None else scored,
            )
        if self._roles is None:
            self._roles = _roles(self.graph, model)
        return self._roles

    def noise_draw(self, inputs: Features) -> Array:
        if isinstance(self.graph, Scene) and self.graph.noise_draw is not None:
            return self.graph.noise_draw
        with self.lock:
            for known, draw in self._noise:
                if known is inputs:
                    return draw
            # Two suffice: the user's model's inputs, and those of our networks.
            self._noise = [*self._noise[-1:], (inputs, noise_like(inputs))]
            return self._noise[-1][1]


def _roles(graph: Graph, model: Model) -> Roles:
    labelled = graph.labels != UNLABELLED
    return Roles(model.trained_on(graph) & labelled, model.unseen(graph) & labelled)


def _baseline_trainer(graph: Graph, model: Model) -> Trainer | None:
    """Baselines must not learn from the nodes on which the model is measured."""
    used, held_out = _roles(graph, model)
    if not held_out.any() or not used.any():
        return None
    split = split_within(graph, used, held_out)
    shape: dict[str, Any] = {}
    if isinstance(model, Network):
        heads, hidden = model.layers[0].bias.shape
        shape = {"layers": model.depth, "heads": heads, "hidden": hidden}
    return Trainer(lambda: (graph, split), Recipe(**shape))
