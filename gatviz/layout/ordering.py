"""Which node each row of the matrix shows."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency, undirected

SORTS = 12
SMOOTHINGS_PER_SORT = 3


class Blocks(NamedTuple):
    """The runs of rows whose nodes share a type and a class."""

    start: Array
    stop: Array
    node_type: Array
    label: Array


def matrix_order(edge_index: Array, labels: Array, types: Array | None = None) -> Array:
    """The node at each row: by type, then by class with unlabelled last, and linked nodes close."""
    if types is None:
        return _by_group(edge_index, labels)
    last = labels.max() + 1
    order = _by_group(edge_index, types * (last + 1) + np.where(labels < 0, last, labels))
    return _beside_other_types(order, undirected(edge_index, len(labels)), labels, types)


def blocks(order: Array, labels: Array, types: Array | None = None) -> Blocks:
    keys = np.stack([np.zeros_like(labels) if types is None else types, labels])[:, order]
    start = np.flatnonzero(np.diff(keys, prepend=-2).any(axis=0))
    return Blocks(start, np.append(start[1:], len(order)), *keys[:, start])


def _beside_other_types(order: Array, links: Adjacency, labels: Array, types: Array) -> Array:
    """Sort each type that has no classes or inner edges by the rows of the nodes it links to.

    Actors then follow the order of their films, and the block between the two shows a diagonal.
    """
    node, neighbour = links.nonzero()
    own, other = types[node], types[neighbour]
    ordered = np.isin(types, np.append(types[labels >= 0], own[own == other]))
    if not ordered.any():
        ordered = types == types.min()
    row = order.argsort()
    mean_row = (links @ (row * ordered)) / np.maximum(links @ ordered.astype(float), 1)
    return np.lexsort((row, np.where(ordered, row, mean_row), types))


def _by_group(edge_index: Array, labels: Array) -> Array:
    """Only edges inside a group count. A group without any keeps its nodes in index order."""
    source, target = edge_index
    links = undirected(edge_index[:, labels[source] == labels[target]], len(labels))
    _, component = csgraph.connected_components(links, directed=False)
    _, first_nodes = np.unique(component, return_index=True)
    depth = -_hops_from_far_end(links, component, first_nodes)
    order = np.lexsort((depth, first_nodes[component], labels, labels < 0))
    # Move each node towards the mean row of its neighbours. They are all in its own component,
    # so it never leaves that component's rows.
    neighbourhood = links.sum(axis=1) + 1
    row = np.empty(len(labels))
    for _ in range(SORTS):
        row[order] = np.arange(len(labels))
        for _ in range(SMOOTHINGS_PER_SORT):
            row = (row + links @ row) / neighbourhood
        order = np.argsort(row, kind="stable")
    return order.astype(np.int64)


def _hops_from_far_end(links: Adjacency, component: Array, starts: Array) -> Array:
    """Each node's hops from its component's far end, which is the node farthest from `starts`."""
    hops = csgraph.dijkstra(links, indices=starts, min_only=True)
    ends = np.lexsort((hops, component))[np.bincount(component).cumsum() - 1]
    return csgraph.dijkstra(links, indices=ends, min_only=True)
