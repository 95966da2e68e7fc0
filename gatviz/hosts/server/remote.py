"""Training and layout in a worker process, shared by all the visitors who wait for them."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import stored
from gatviz.core.graph import Graph
from gatviz.core.split import Split
from gatviz.core.training import Recipe
from gatviz.data.scenes import Scene
from gatviz.hosts.server import processes
from gatviz.hosts.server.processes import Job, Lane
from gatviz.layout.arrangement import Arrangement, arrange
from gatviz.state import library
from gatviz.state.experiment import Experiment
from gatviz.state.runs import Checkpoint, Run
from gatviz.state.state import State

SMALL_NODES, SMALL_VALUES = 100, 100_000  # up to these, training is quicker than a process start
QUICK_LAYOUT = 3_000  # the same for a layout, in nodes plus edges
# Each report makes the server draw a frame, which costs as much as several epochs.
EPOCHS_PER_REPORT, SHORTEST_WAIT, LONGEST_WAIT = 30, 0.3, 3.0


def is_small(graph: Graph) -> bool:
    return graph.n <= SMALL_NODES and stored(graph.x).size <= SMALL_VALUES


def is_public(experiment: Experiment) -> bool:
    """Whether it is a built-in dataset, which many visitors share."""
    is_cached = experiment.runs is not None and experiment.runs.cached is not None
    return is_cached and not isinstance(experiment.graph, Scene)


def layout_lacking(state: State) -> tuple[Experiment, bool] | None:
    """The graph and `springs` of a layout that is still to be made, and is worth a process."""
    if not state.is_loaded:
        return None
    source = state.source()
    springs = state.springs and source.graph.positions is not None
    size = source.graph.n + source.graph.edge_index.shape[1]
    # A batch is shown one small graph at a time.
    is_worth_it = (size > QUICK_LAYOUT or is_public(source)) and source.members == 1
    return (source, springs) if is_worth_it and springs not in source.arranged else None


def training(run: Run, lane: Lane) -> AbstractContextManager[Job]:
    """While this is open, a worker trains `run`, which must have begun."""
    graph, split = run.training_set()
    # Only what training reads, because a graph's extras may be a user's own objects.
    arrays = {name: getattr(graph, name) for name in ("edge_index", "x", "y", "class_names")}
    work = partial(_train, arrays, split, run.recipe)
    return processes.shared(run, lambda: Job(lane, work, run.take))


def _train(
    arrays: dict[str, Any],
    split: Split,
    recipe: Recipe,
    progress: Callable[[Checkpoint | None], None],
) -> None:
    run = Run(lambda: (Graph(**arrays), split), recipe)
    reported, epochs = time.monotonic(), 0
    while not run.done:
        run.advance(0)
        waited, epochs = time.monotonic() - reported, epochs + 1
        is_due = waited > (SHORTEST_WAIT if epochs >= EPOCHS_PER_REPORT else LONGEST_WAIT)
        progress(run.checkpoint() if is_due or run.done else None)
        if is_due:
            reported, epochs = time.monotonic(), 0


def layout(experiment: Experiment, springs: bool) -> AbstractContextManager[Job]:
    """While this is open, a worker lays the experiment's graph out."""
    lane = processes.DATASETS if is_public(experiment) else processes.FILES
    work = partial(_arrange, without_features(experiment.graph), springs)
    keep = partial(library.keep_layout, experiment, springs)
    return processes.shared((experiment, springs), lambda: Job(lane, work, keep))


def _arrange(graph: Graph, springs: bool, progress: Callable[[Arrangement], None]) -> None:
    progress(arrange(graph, springs))


def without_features(graph: Graph) -> Graph:
    """The graph less what is large or may not pickle. A member still points to its batch."""
    extras = {name: graph.extras[name] for name in graph.extras.keys() & {batches.ORIGIN}}
    return graph.changed(x=np.zeros((graph.n, 1)), extras=extras)
