"""Recognising the nodes that training used, so that accuracy is never measured on them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.graph import Graph


class Recognised(NamedTuple):
    used: Array  # a mask of the nodes that training is known to have used
    is_complete: bool  # whether it is also known that training used no others


@dataclass(frozen=True, eq=False)
class Seen:
    """The training graph is recognised by its edges and labels, and its nodes by position.

    Features play no part, because they could be worked out from a digest of them.
    """

    edges: str = ""  # a digest; empty if the training graph is not known
    labels: str = ""  # 16 bits of a digest: enough to notice a change, too few to hold the labels
    used: Array = field(default_factory=lambda: np.zeros(0, bool))  # by position
    node_ids: Sequence[str] = ()  # by position; never saved

    @classmethod
    def of(cls, graph: Graph, used: Array) -> "Seen":
        return cls(_digest(graph.edges.index), _digest(graph.labels)[:4], used, graph.node_ids)

    def recognise(self, graph: Graph, x: Features) -> Recognised:
        if graph.n == len(self.used) and _digest(graph.edges.index) == self.edges:
            same_labels = _digest(graph.labels)[:4] == self.labels
            if same_labels or graph.edge_count:  # all graphs with no edges have the same edges
                return Recognised(self.used, same_labels)
        return Recognised(with_ids(graph, self._used_ids()), False)

    def _used_ids(self) -> frozenset[str]:
        if all(name == str(k) for k, name in enumerate(self.node_ids)):
            return frozenset()  # mere row numbers, which every graph has
        return frozenset(compress(self.node_ids, self.used))


def with_ids(graph: Graph, ids: frozenset[str]) -> Array:
    """A mask of the nodes that have one of these ids."""
    return np.fromiter(map(ids.__contains__, graph.node_ids), bool)


def _digest(numbers: Array) -> str:
    return hashlib.sha256(np.ascontiguousarray(numbers, "<i4").data).hexdigest()
