"""One graph's positions and matrix order, for the page and for figures alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gatviz.core import batches
from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.layout.adjacency import undirected
from gatviz.layout.molecule import MAX_ATOMS, molecule_layout
from gatviz.layout.ordering import matrix_order
from gatviz.layout.spring_layout import spring_layout

DRAWN_SHARE = 0.93  # of the plot's width; the rest is for the focus ring and for names
OWN_SHARE = 0.84  # less, because given positions leave no margin for the nodes' own size


@dataclass(frozen=True, eq=False)
class Arrangement:
    positions: Array  # (nodes, 2), in the unit square
    order: Array  # the node in each row of the matrix

    @cached_property
    def rank(self) -> Array:
        """Each node's row in the matrix."""
        return self.order.argsort()


def arrange(graph: Graph, springs: bool = False) -> Arrangement:
    """Use the graph's own positions, with their aspect kept, unless `springs` is asked for.

    For a batch, pass one member at a time.
    """
    if graph.positions is not None and not springs:
        positions = in_unit_square(graph.positions)
    elif graph.bonds is not None and graph.n <= MAX_ATOMS and batches.size(graph) == 1:
        positions = in_unit_square(molecule_layout(undirected(graph.edge_index, graph.n)))
    else:
        positions = 0.5 + (spring_layout(graph.edge_index, graph.n) - 0.5) * DRAWN_SHARE
    return Arrangement(positions, row_order(graph))


def in_unit_square(positions: Array) -> Array:
    low, high = positions.min(axis=0), positions.max(axis=0)
    return 0.5 + (positions - (low + high) / 2) * OWN_SHARE / (np.max(high - low) or 1)


def row_order(graph: Graph) -> Array:
    """The node in each row of the matrix. Unlike `arrange`, this places no nodes."""
    if graph.order is not None:
        return graph.order
    return matrix_order(graph.edge_index, graph.labels, graph.types and graph.types.of_node)
