"""Nodes and edges as an input lists them, before they are given features."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from gatviz.core.arrays import Array


@dataclass(frozen=True)
class Links:
    ids: Sequence[str]
    index: Array  # (2, edges): positions in `ids`, sources first
    one_way: Array | bool  # for all edges, or for each
    why: str  # what settled the direction
    where: Callable[[int], str] = str  # the place in the input of an edge, for messages
    keep_repeats: bool = False
    has_order: bool = True  # False if a pair does not say which end is the source
    unused: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)


def factorise(texts: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct texts in order of appearance, and the position among them of each text."""
    number: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(number.__getitem__, texts), np.int64, len(texts))
    return list(number), codes


def in_order(distinct: list[str], codes: Array, key: Callable) -> tuple[list[str], Array]:
    """The result of `factorise`, sorted by `key`."""
    order = sorted(range(len(distinct)), key=lambda k: key(distinct[k]))
    return [distinct[k] for k in order], np.argsort(order)[codes]
