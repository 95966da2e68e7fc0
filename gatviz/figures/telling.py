"""The few edges of an explanation that a figure has room for."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gatviz.analysis.explanation import Explanation
from gatviz.core.arrays import Array

BY_FLOW, BY_EFFECT = 12, 6  # how many edges are drawn for their flow, and for their effect
BY_FLOW_FOR_A_GRAPH = 60


class Cuts(NamedTuple):
    """Pairs of nodes. A cut removes both directions of an edge, so the two are shown as one."""

    ends: Array  # (2, cuts): source and target, the way that more flows
    flow: Array  # both ways together
    effect: Array

    def take(self, chosen: Array) -> Cuts:
        return Cuts(self.ends[:, chosen], self.flow[chosen], self.effect[chosen])


def cuts_of(why: Explanation, nodes: Array) -> Cuts:
    """Without self-loops, and with the ends numbered by their place in `nodes`."""
    edges = np.flatnonzero(why.edge_index[0] != why.edge_index[1])
    edges = edges[np.argsort(-why.flow[edges], kind="stable")]
    ends = np.searchsorted(nodes, why.edge_index[:, edges])
    pairs = ends.min(axis=0) * len(nodes) + ends.max(axis=0)
    _, first, link = np.unique(pairs, return_index=True, return_inverse=True)
    return Cuts(ends[:, first], np.bincount(link, why.flow[edges]), why.effect[edges[first]])


def telling(cuts: Cuts, node: int | None) -> Cuts:
    """The cuts with most flow or effect, and those that connect them to the explained node."""
    size, kept = np.nan_to_num(abs(cuts.effect)), np.zeros(len(cuts.flow), bool)
    kept[np.argsort(-cuts.flow)[: BY_FLOW_FOR_A_GRAPH if node is None else BY_FLOW]] = True
    kept[np.argsort(-size)[: min(BY_EFFECT, np.count_nonzero(size))]] = True
    if node is not None and kept.any():
        n = max(cuts.ends.max(), node) + 1
        cost = sparse.csr_array((1 / (cuts.flow + 1e-9), tuple(cuts.ends)), (n, n))
        _, towards = csgraph.dijkstra(cost, directed=False, indices=node, return_predecessors=True)
        source, target = cuts.ends
        on_way = np.zeros(n, bool)
        ends = cuts.ends[:, kept].ravel()
        while len(ends):
            on_way[ends] = True
            ends = towards[ends][towards[ends] >= 0]
        kept |= on_way[source] & (towards[source] == target)
        kept |= on_way[target] & (towards[target] == source)
    return cuts.take(np.flatnonzero(kept))


def nodes_of(cuts: Cuts, node: int | None) -> Array:
    """Sorted. With no link and no explained node, the first node stands alone."""
    alone = node is not None or not len(cuts.flow)
    return np.union1d(cuts.ends, [node or 0]) if alone else np.unique(cuts.ends)
