"""The built-in experiments. All visitors share them, so each is loaded and trained once."""

import threading
from dataclasses import fields
from functools import lru_cache, partial

from gatviz.core.errors import Progress
from gatviz.data.built_in import TITLES, built_in
from gatviz.data.datasets import DATASETS
from gatviz.data.scenes import DEFAULT_MIXING, FAMILIES
from gatviz.layout.arrangement import Arrangement
from gatviz.state.cache import Entry
from gatviz.state.experiment import Experiment
from gatviz.state.runs import Runs

_RUNS = {
    name: Runs(family.training_set, family.recipe, Entry(name, ""))
    for name, family in FAMILIES.items()
}
_loading = {name: threading.Lock() for name in TITLES}
_real: dict[str, Experiment] = {}


@lru_cache(maxsize=256)
def synthetic(name: str, seed: int, mixing: float) -> Experiment:
    experiment = Experiment(FAMILIES[name].scene(seed, mixing), _RUNS[name])
    if mixing != DEFAULT_MIXING:
        usual = experiment.rewired_from = synthetic(name, seed, DEFAULT_MIXING)
        experiment.arranged[False] = usual.arrangement()  # so that the nodes stay in place
    return experiment


@lru_cache(maxsize=16)
def sample(name: str, seed: int) -> Experiment | None:
    """Several graphs as one, for a scene that has too few nodes to judge a network on."""
    if name not in FAMILIES or FAMILIES[name].judged_on == 1:
        return None
    return Experiment(FAMILIES[name].sample(seed), _RUNS[name])


def runs_at(name: str, mixing: float) -> Runs:
    """One visitor's own runs, on graphs that have this share of edges between classes."""
    return Runs(partial(FAMILIES[name].training_set, mixing), FAMILIES[name].recipe)


def real(name: str, progress: Progress | None = None) -> Experiment:
    with _loading[name]:
        if name not in _real:
            experiment = Experiment.of(built_in(name, progress))
            if experiment.runs and name in DATASETS:
                experiment.runs.cached = cached = Entry.of(name, experiment.graph)
                for springs in (False, True):
                    if arrays := _layout_entry(cached, springs).read():
                        experiment.arranged[springs] = Arrangement(**arrays)
            _real[name] = experiment
    return _real[name]


def keep_layout(experiment: Experiment, springs: bool, arrangement: Arrangement) -> None:
    """Take a layout that was made elsewhere. A built-in dataset's is cached."""
    experiment.arranged.setdefault(springs, arrangement)
    if cached := experiment.runs and experiment.runs.cached:
        arrays = {field.name: getattr(arrangement, field.name) for field in fields(arrangement)}
        _layout_entry(cached, springs).write(arrays)


def _layout_entry(dataset: Entry, springs: bool) -> Entry:
    return dataset.part("springs" if springs else "layout")


def is_loaded(name: str) -> bool:
    return name in FAMILIES or name in _real
