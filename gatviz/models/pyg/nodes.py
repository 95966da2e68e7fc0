"""Which of the graph's nodes a layer runs on, once pooling has dropped and renumbered them."""

from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array


class _Numbering(NamedTuple):
    size: int
    edges: Array  # without self-loops, which layers add and remove
    nodes: Array | None  # the graph's own number for each; None if they are merged nodes


class Numberings:
    """The numberings that one forward pass has used so far."""

    def __init__(self, edge_index: Array, n: int) -> None:
        self._known = [_Numbering(n, _without_loops(edge_index), np.arange(n))]

    def add(self, edge_index: Array, size: int, nodes: Array | None) -> None:
        self._known.append(_Numbering(size, _without_loops(edge_index), nodes))

    def nodes(self, edge_index: Array, size: int) -> Array | None:
        """The graph's number for each of the `size` nodes of `edge_index`, or None if unsure."""
        edges = _without_loops(edge_index)
        # Size alone does not decide: pooling that keeps every node still reorders them.
        fitting = [known for known in self._known if known.size == size]
        for known in reversed(fitting):
            if np.array_equal(known.edges, edges):
                return known.nodes
        if len(fitting) == 1 and not _looks_renumbered(fitting[0].edges, edges, size):
            return fitting[0].nodes  # the model has rewired them, as by nearest neighbours
        return None


def _without_loops(edge_index: Array) -> Array:
    return edge_index.compress(edge_index[0] != edge_index[1], axis=1)


def _looks_renumbered(before: Array, after: Array, size: int) -> bool:
    """Other edges with the very same degrees: the sign of a permutation done by hand."""
    pairs = [np.unique(edges.min(axis=0) * size + edges.max(axis=0)) for edges in (before, after)]
    degrees = [np.sort(np.bincount(np.append(*np.divmod(p, size)), minlength=size)) for p in pairs]
    return not np.array_equal(pairs[0], pairs[1]) and np.array_equal(degrees[0], degrees[1])
