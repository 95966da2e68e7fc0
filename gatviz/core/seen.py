"""Recognising the nodes that training used, so that accuracy is never measured on them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.edges import Edges
from gatviz.core.graph import Graph

ROUNDS = 4  # how many hops around a node its signature covers


class Recognised(NamedTuple):
    used: Array  # a mask of the nodes that training used, or that cannot be told from those
    is_complete: bool  # whether it is also known that training used no others


@dataclass(frozen=True, eq=False)
class Seen:
    """The training graph is recognised by its edges and labels, and its nodes by position.

    A copy with its nodes in another order is recognised by the nodes' signatures.
    Features play no part, because they could be worked out from a digest of them.
    """

    edges: str = ""  # a digest; empty if the training graph is not known
    labels: str = ""  # 16 bits of a digest: enough to notice a change, too few to hold the labels
    used: Array = field(default_factory=lambda: np.zeros(0, bool))  # by position
    shape: str = ""  # a digest of the sorted signatures; empty in a file that has none
    used_by_shape: Array = field(default_factory=lambda: np.zeros(0, bool))  # by kind
    node_ids: Sequence[str] = ()  # by position; never saved

    @classmethod
    def of(cls, graph: Graph, used: Array) -> Seen:
        shape, kinds = _shape(graph.edges)
        used_by_shape = np.bincount(kinds, used) > 0
        edges, labels = _digest(graph.edges.index), _digest(graph.labels)[:4]
        return cls(edges, labels, used, shape, used_by_shape, graph.node_ids)

    def recognise(self, graph: Graph, x: Features) -> Recognised:
        if graph.n == len(self.used):
            same_labels = _digest(graph.labels)[:4] == self.labels
            # Graphs with no edges have the same edges in any order.
            if _digest(graph.edges.index) == self.edges and (same_labels or graph.edge_count):
                return Recognised(self.used, same_labels)
            if not self.shape:  # nothing rules out a reordered copy
                return Recognised(np.ones(graph.n, bool), False)
            shape, kinds = _shape(graph.edges)
            if shape == self.shape and kinds.max() < len(self.used_by_shape):
                return Recognised(self.used_by_shape[kinds], False)
        return Recognised(with_ids(graph, self._used_ids()), False)

    def _used_ids(self) -> frozenset[str]:
        if all(name == str(k) for k, name in enumerate(self.node_ids)):
            return frozenset()  # mere row numbers, which every graph has
        return frozenset(compress(self.node_ids, self.used))


def with_ids(graph: Graph, ids: frozenset[str]) -> Array:
    """A mask of the nodes that have one of these ids."""
    return np.fromiter(map(ids.__contains__, graph.node_ids), bool)


def _shape(edges: Edges) -> tuple[str, Array]:
    """A digest of the graph that no order of its nodes changes, and each node's kind.

    A node's signature is a hash of its neighbours' signatures, as in the Weisfeiler-Leman test.
    Nodes with equal signatures are of one kind, and kinds are numbered by their signatures.
    """
    signatures = np.bincount(edges.source).astype(np.uint64)
    for _ in range(ROUNDS):
        around = np.add.reduceat(_scrambled(signatures)[edges.source], edges.row_start)
        signatures = _scrambled(signatures + around)
    digest = _digest(np.sort(signatures), "<u8")
    return digest, np.unique(signatures, return_inverse=True)[1]


def _scrambled(numbers: Array) -> Array:
    numbers = numbers * np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
    return numbers ^ (numbers >> np.uint64(32))


def _digest(numbers: Array, dtype: str = "<i4") -> str:
    return hashlib.sha256(np.ascontiguousarray(numbers, dtype).data).hexdigest()
