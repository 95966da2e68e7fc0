"""Training in slices, so that it can be watched, shared, paused and abandoned."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gatviz.analysis.baselines import BASELINES
from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.core.layer import Layer
from gatviz.core.network import Network
from gatviz.core.scorers import SCORERS
from gatviz.core.split import Split
from gatviz.core.training import Epoch, Fit, Recipe, training
from gatviz.state.cache import Entry

TrainingSet = Callable[[], tuple[Graph, Split]]


class Checkpoint(NamedTuple):
    """How far a run has got, as plain arrays that another process or a file can hold."""

    scores: Array  # (epochs, 1 or 2, 2): training's, then validation's, loss and accuracy
    weights: list[Array]  # layer by layer
    done: bool


class Run:
    """One network's training. It moves only while somebody advances it."""

    def __init__(
        self, training_set: TrainingSet, recipe: Recipe, cached: Entry | None = None
    ) -> None:
        self.training_set, self.recipe, self._cached = training_set, recipe, cached
        self.network: Network | None = None  # None until the run has begun
        self.history: list[tuple[Fit, Fit | None]] = []  # train and validation, by epoch
        self.done = False
        self._first: Network | None = None
        self._epochs: Iterator[Epoch] | None = None
        self._lock = threading.RLock()

    def advance(self, seconds: float = float("inf")) -> Network:
        """Train for at least one epoch, and then for `seconds`, or to the end."""
        with self._lock:
            deadline = time.monotonic() + seconds
            while not self.done:
                self._step()
                if time.monotonic() >= deadline:
                    break
        assert self.network is not None
        return self.network

    def begin(self) -> None:
        """Get a network to show, from the cache or else untrained, and hold nothing more."""
        with self._lock:
            if self.network is None:
                self._step()
                self._epochs = None

    def checkpoint(self) -> Checkpoint:
        assert self.network is not None
        scores = np.array([[score for score in pair if score] for pair in self.history])
        weights = [weight for layer in self.network.layers for weight in layer.weights]
        return Checkpoint(scores, weights, self.done)

    def take(self, checkpoint: Checkpoint) -> None:
        """Move to where the same training has got elsewhere."""
        with self._lock:
            self.begin()
            if not self.done:
                self._restore(checkpoint)
                if self.done:
                    self._save()

    def _step(self) -> None:
        if self._epochs is None:
            graph, split = self.training_set()
            # The page draws curves for networks with attention, and none for the baselines.
            has_curves = bool(SCORERS[self.recipe.kind].vectors)
            self._epochs = training(graph, self.recipe, split, watched=has_curves)
        # Taken out meanwhile, because a generator that has failed would look finished.
        epochs, self._epochs = self._epochs, None
        epoch = next(epochs, None)
        if epoch is None:
            self.done = True
            self._save()
            return
        self._epochs = epochs
        if self._first is None:
            self._first = epoch.network
            if arrays := self._cached and self._cached.read():
                self._restore(Checkpoint(arrays.pop("scores"), list(arrays.values()), True))
                return
        self.network = epoch.network
        self.history[epoch.number :] = [(epoch.train, epoch.validation)]

    def _restore(self, checkpoint: Checkpoint) -> None:
        assert self._first is not None
        weights = iter(checkpoint.weights)
        layers = tuple(
            Layer(layer.scorer, *(next(weights) for _ in layer.weights))
            for layer in self._first.layers
        )
        self.network, self._epochs = replace(self._first, layers=layers), None
        self.history = [
            (Fit(*train), Fit(*validation[0]) if validation else None)
            for train, *validation in checkpoint.scores.tolist()
        ]
        self.done = checkpoint.done  # last, so that other threads never see it too early

    def _save(self) -> None:
        if self._cached:
            scores, weights, _ = self.checkpoint()
            self._cached.write({"scores": scores} | {str(k): w for k, w in enumerate(weights)})


class Runs:
    """The runs on one training set: one for each kind, number of heads, and skip or none."""

    def __init__(
        self, training_set: TrainingSet, recipe: Recipe, cached: Entry | None = None
    ) -> None:
        self.training_set, self.recipe = lru_cache(maxsize=1)(training_set), recipe
        self.cached = cached  # only for a built-in graph
        self._runs: dict[tuple[str, int, bool], Run] = {}  # at most the page's settings

    def run(self, kind: str, heads: int, skip: bool = False) -> Run:
        key = kind, heads, skip
        if key not in self._runs:
            recipe = replace(self.recipe, kind=kind, heads=heads, skip=skip)
            name = f"{kind}-{heads}{'-skip' * skip}"
            cached = self.cached and self.cached.part(name, repr(recipe))
            self._runs.setdefault(key, Run(self.training_set, recipe, cached))
        return self._runs[key]

    def fresh(self, kind: str, heads: int, skip: bool = False) -> Run:
        """A run that starts from random weights, and that nobody else sees."""
        return Run(self.training_set, replace(self.recipe, kind=kind, heads=heads, skip=skip))

    def baselines(self, with_skip: bool = False) -> dict[str, Run]:
        """The same recipe with no attention, at the full width whatever the heads slider says."""
        return {
            name: self.run(kind, self.recipe.heads, skip)
            for name, (kind, skip) in BASELINES.items()
            if with_skip or not skip
        }

    def finished(self) -> dict[tuple[str, int, bool], Checkpoint]:
        return {key: run.checkpoint() for key, run in dict(self._runs).items() if run.done}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process starts untrained. `finished` has what to bring it."""
        return _runs_on, (self.training_set(), self.recipe)


def _runs_on(training_set: tuple[Graph, Split], recipe: Recipe) -> Runs:
    return Runs(lambda: training_set, recipe)
