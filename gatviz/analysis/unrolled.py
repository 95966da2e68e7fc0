"""Many cuts in one small graph, so that one run of a model measures them all.

A node's receptive field is unrolled into levels: the node, the nodes that it reads, the nodes
that those read, and so on. Edges run from each level to the one above. A cut changes only what
lies above the cut edges, so each cut gets its own copy of just those nodes and shares the rest.
In a network of two layers that is three nodes at most, however large the field is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gatviz.analysis.lookup import positions
from gatviz.core.arrays import Array, ranges
from gatviz.core.graph import Graph


@dataclass(frozen=True, eq=False)
class Unrolled:
    """A graph whose nodes and edges each stand for one of a real graph's. Node 0 is the top."""

    nodes: Array  # the real node of each
    edges: Array  # the real edge of each: a column of the real edge_index
    edge_index: Array  # sorted by target

    @cached_property
    def degree(self) -> Array:
        return np.bincount(self.edge_index[1], minlength=len(self.nodes))

    def changed_by(self, cut_of_edge: Array, cuts: int) -> sparse.csr_array:
        """(cuts, nodes): the nodes that each cut changes. An edge that no cut takes has -1."""
        n, (source, target) = len(self.nodes), self.edge_index
        upwards = sparse.csr_array((np.ones(len(source), bool), (source, target)), (n, n))
        cut = cut_of_edge >= 0
        changed = sparse.csr_array(
            (np.ones(cut.sum(), bool), (cut_of_edge[cut], target[cut])), (cuts, n)
        )
        while (grown := changed + changed @ upwards).nnz > changed.nnz:
            changed = grown
        return changed

    def with_copies(self, changed: sparse.csr_array, cut_of_edge: Array) -> tuple[Unrolled, Array]:
        """This graph with each cut's copies added, and the node that is the top for each cut."""
        n = len(self.nodes)
        cut, node = (index.astype(np.int64) for index in changed.tocoo().coords)
        keys = cut * n + node

        def seen_by(cut: Array, node: Array | int) -> Array:
            """The cut's own copy of a node if it has one, or else the shared node."""
            place = positions(cut * n + node, keys)
            return np.where(place >= 0, n + place, node)

        edges = ranges((np.cumsum(self.degree) - self.degree)[node], self.degree[node])
        copy = np.arange(len(node)).repeat(self.degree[node])
        kept = cut_of_edge[edges] != cut[copy]
        edges, copy = edges[kept], copy[kept]
        added = np.stack([seen_by(cut[copy], self.edge_index[0, edges]), n + copy])
        whole = Unrolled(
            np.append(self.nodes, self.nodes[node]),
            np.append(self.edges, self.edges[edges]),
            np.hstack([self.edge_index, added]),
        )
        return whole, seen_by(np.arange(changed.shape[0]), 0)


def unroll(graph: Graph, node: int, hops: int) -> Unrolled:
    """All that `hops` rounds of message passing read to give the output at `node`."""
    source, target = graph.edge_index
    level, first = np.array([node]), 0  # `first` is the new number of the level's first node
    nodes, edges, ends = [level], [], []
    for _ in range(hops):
        inside = np.zeros(graph.n, bool)
        inside[level] = True
        into = np.flatnonzero(inside[target])
        into = into[np.argsort(target[into], kind="stable")]
        loop = source[into] == target[into]  # stays a self-loop, since many layers treat it apart
        below = np.unique(source[into[~loop]])
        new_target = first + np.searchsorted(level, target[into])
        first += len(level)
        new_source = first + np.searchsorted(below, source[into])
        ends.append([np.where(loop, new_target, new_source), new_target])
        nodes.append(level := below)
        edges.append(into)
    return Unrolled(np.concatenate(nodes), np.concatenate(edges), np.hstack(ends))
