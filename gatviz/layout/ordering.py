"""Which node each row of the heatmap shows."""

import numpy as np
from scipy.sparse import csgraph

from gatviz.core.arrays import Array
from gatviz.layout.links import Links, undirected

SORTS = 12
SMOOTHINGS_PER_SORT = 3


def matrix_order(edge_index: Array, labels: Array) -> Array:
    """The node at each row: by class, unlabelled last, and with linked nodes close together.

    Only edges inside a class count. A class without any keeps its nodes in index order.
    """
    source, target = edge_index
    links = undirected(edge_index[:, labels[source] == labels[target]], len(labels))
    _, component = csgraph.connected_components(links, directed=False)
    _, first_nodes = np.unique(component, return_index=True)
    depth = -_hops_from_far_end(links, component, first_nodes)
    order = np.lexsort((depth, first_nodes[component], labels, labels < 0))
    # Move each node to the mean row of its neighbourhood. A mean stays within the rows of its
    # component, so the grouping survives.
    neighbourhood = links.sum(axis=1) + 1
    row = np.empty(len(labels))
    for _ in range(SORTS):
        row[order] = np.arange(len(labels))
        for _ in range(SMOOTHINGS_PER_SORT):
            row = (row + links @ row) / neighbourhood
        order = np.argsort(row, kind="stable")
    return order.astype(np.int64)


def _hops_from_far_end(links: Links, component: Array, starts: Array) -> Array:
    """Each node's distance from the node of its component that is farthest from the start."""
    hops = csgraph.dijkstra(links, indices=starts, min_only=True)
    ends = np.lexsort((hops, component))[np.bincount(component).cumsum() - 1]
    return csgraph.dijkstra(links, indices=ends, min_only=True)
