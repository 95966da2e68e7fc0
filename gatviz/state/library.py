"""The built-in subjects. All visitors share them, so each is loaded and trained once."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial

from gatviz.data.built_in import TITLES, built_in
from gatviz.data.scenes import DEFAULT_MIXING, FAMILIES
from gatviz.state.runs import Trainer
from gatviz.state.subject import Subject

_TRAINERS = {name: Trainer(family.training_set, family.recipe) for name, family in FAMILIES.items()}
_loading = {name: threading.Lock() for name in TITLES}
_real: dict[str, Subject] = {}


@lru_cache(maxsize=256)
def synthetic(name: str, seed: int, mixing: float) -> Subject:
    scene = FAMILIES[name].scene(seed, mixing)
    usual = None if mixing == DEFAULT_MIXING else synthetic(name, seed, DEFAULT_MIXING).arranged
    return Subject(scene, _TRAINERS[name], _arranged=usual)


@lru_cache(maxsize=16)
def sample(name: str, seed: int) -> Subject:
    """For a scene that has too few nodes to judge a network on."""
    return Subject(FAMILIES[name].sample(seed), _TRAINERS[name])


def trainer_at(name: str, mixing: float) -> Trainer:
    """A private trainer whose graphs have this share of edges between classes."""
    return Trainer(partial(FAMILIES[name].training_set, mixing), FAMILIES[name].recipe)


def real(name: str, progress: Callable[[str], None] | None = None) -> Subject:
    with _loading[name]:
        if name not in _real:
            _real[name] = Subject.of(built_in(name, progress))
    return _real[name]


def is_loaded(name: str) -> bool:
    return name in FAMILIES or name in _real
