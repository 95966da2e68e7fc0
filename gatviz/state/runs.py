"""Training in slices, so that it can be watched, shared, paused and abandoned."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.core.split import Split
from gatviz.core.training import Epoch, Recipe, Score, training


class Run:
    """One network's training. It moves only while somebody advances it."""

    def __init__(self, epochs: Iterator[Epoch]) -> None:
        self._epochs, self._lock = epochs, threading.Lock()
        self._error: Exception | None = None
        self.network: Network | None = None  # None until the first advance
        self.history: list[tuple[Score, Score | None]] = []  # train and validation, by epoch
        self.done = False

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

    def _step(self) -> None:
        if self._error:  # a failed generator would look finished
            raise self._error
        try:
            epoch = next(self._epochs, None)
        except Exception as error:
            self._error = error
            raise
        if epoch is None:
            self.done = True
        else:
            self.network = epoch.network
            self.history.append((epoch.train, epoch.validation))


class Runs:
    """The runs on one training set: one for each kind and number of heads."""

    def __init__(self, training_set: Callable[[], tuple[Graph, Split]], recipe: Recipe) -> None:
        self.training_set, self.recipe = lru_cache(maxsize=1)(training_set), recipe
        self._runs: dict[tuple[str, int, bool], Run] = {}  # at most the page's settings

    def run(self, kind: str, heads: int, skip: bool = False) -> Run:
        key = kind, heads, skip
        return self._runs.get(key) or self._runs.setdefault(key, self.fresh(*key))

    def fresh(self, kind: str, heads: int, skip: bool = False) -> Run:
        def epochs() -> Iterator[Epoch]:
            graph, split = self.training_set()
            recipe = replace(self.recipe, kind=kind, heads=heads, skip=skip)
            yield from training(graph, recipe, split)

        return Run(epochs())

    def baselines(self, with_skip: bool = False) -> dict[str, Run]:
        """The same recipe with no attention, at the full width whatever the heads slider says."""
        runs = {kind: self.run(kind, self.recipe.heads) for kind in ("uniform", "features")}
        if with_skip:
            runs["uniform with skip"] = self.run("uniform", self.recipe.heads, skip=True)
        return runs
