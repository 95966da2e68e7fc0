"""Which of the graph's nodes a layer runs on, once pooling or sampling has renumbered them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gatviz.analysis.lookup import pair_keys, without_loops
from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.models.pyg.data import is_typed


@dataclass
class Numbering:
    """Nodes in the order of the rows that a layer is given."""

    size: int
    edge_index: Array
    nodes: Array | None  # the graph's own number for each; None if they are merged nodes

    @cached_property
    def links(self) -> Array:
        return without_loops(self.edge_index)


class Numberings:
    """The numberings that one forward pass has used so far."""

    def __init__(self, graph: Graph) -> None:
        self.own = self._order = np.arange(graph.n)
        self._known = [Numbering(graph.n, graph.edge_index, self.own)]
        self.of_type: dict[str, Array] = {}
        if graph.types is not None and is_typed(graph):
            for k, kind in enumerate(graph.types.node_types):
                self.of_type[kind] = np.flatnonzero(graph.types.of_node == k)
            # A model that joins the types, as to_homogeneous does, puts one after the other.
            order = np.concatenate([*self.of_type.values()])
            if (order != self.own).any():
                edges = graph.edge_index[:, np.argsort(graph.types.of_edge, kind="stable")]
                self._known = [Numbering(graph.n, order.argsort()[edges], order)]

    def add(self, edge_index: Array, size: int, nodes: Array | None) -> None:
        self._known.append(Numbering(size, edge_index, nodes))

    def reorder(self, index: Array) -> None:
        """The model has shuffled its rows by hand. They are unknown until it shuffles them back."""
        self._order = self._order[index]
        is_back = np.array_equal(self._order, self.own)
        self.add(np.empty((2, 0), int), len(index), self._known[0].nodes if is_back else None)

    def latest(self, path: str) -> list[Array]:
        """The sets of nodes that the rows of a tensor may now stand for, where no edges tell."""
        named = [nodes for kind, nodes in self.of_type.items() if kind in path.split(".")]
        sizes = [len(nodes) for nodes in self.of_type.values()]
        lone = [nodes for nodes in self.of_type.values() if sizes.count(len(nodes)) == 1]
        newest = {known.size: known.nodes for known in self._known}
        return named or [nodes for nodes in reversed(newest.values()) if nodes is not None] + lone

    def nodes(self, edge_index: Array, sources: int, targets: int) -> Array | None:
        """The graph's number for each node that `edge_index` counts, or None if unsure."""
        # Size alone does not decide: pooling that keeps every node still reorders them.
        fitting = [known for known in self._known if known.size == sources == targets]
        for known in reversed(fitting):
            if _same_but_for_loops(edge_index, known):
                return known.nodes
        if self.of_type and len(self.of_type) > 1:
            return None
        links, first = without_loops(edge_index), self._known[0]
        if len(fitting) == 1 and not _looks_renumbered(fitting[0].links, links, sources):
            return fitting[0].nodes  # the model has rewired them, as by nearest neighbours
        if fitting or len(self._known) > 1 or not targets <= sources <= first.size:
            return None
        # On a sampled mini-batch, later layers keep the first nodes and the edges into them.
        into_targets = first.links[:, first.links[1] < targets]
        trimmed = first.links[:, : links.shape[1]]
        fits = np.array_equal(links, into_targets) or np.array_equal(links, trimmed)
        return first.nodes if fits else None


def _same_but_for_loops(edge_index: Array, known: Numbering) -> bool:
    count = known.edge_index.shape[1]
    appended = edge_index[:, count:]
    # The usual case needs no copy: the same edges, and then any self-loops.
    if np.array_equal(edge_index[:, :count], known.edge_index) and np.array_equal(*appended):
        return True
    return np.array_equal(without_loops(edge_index), known.links)


def _looks_renumbered(before: Array, after: Array, size: int) -> bool:
    """Whether the edges differ but the degrees do not, as when a model reorders its nodes."""
    pairs = [np.unique(pair_keys(edges, size)) for edges in (before, after)]
    degrees = [np.sort(np.bincount(np.append(*np.divmod(p, size)), minlength=size)) for p in pairs]
    return not np.array_equal(pairs[0], pairs[1]) and np.array_equal(degrees[0], degrees[1])
