"""A first guess at each component's overall shape, from distances to a few pivot nodes."""

import numpy as np
from scipy.sparse import csgraph

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency

PIVOTS = 10
SMOOTHING_STEPS = 12


def sketch(links: Adjacency, size: int) -> Array:
    """Points (components, size) for consecutive components of `size` nodes each.

    Springs only make local moves, so they could not unfold a grid from a random start.
    """
    hops = _hops_from_pivots(links, size)
    degree = links.sum(axis=1)[:, None]
    # Where all nodes are a few hops apart, the counts are noisy. Averaging brings out communities.
    for _ in range(SMOOTHING_STEPS if size > 50 else 1):
        hops = (hops + 2 * (links @ hops) / degree) / 3
    hops = hops.reshape(-1, size, hops.shape[1])
    hops -= hops.mean(axis=1, keepdims=True)
    _, axes = np.linalg.eigh(hops.mT @ hops)
    plane = hops @ axes[..., -2:]
    return plane[..., 1] + 1j * plane[..., 0]


def _hops_from_pivots(links: Adjacency, size: int) -> Array:
    """(nodes, pivots). Each pivot is the node of its component farthest from the earlier ones."""
    first_nodes = np.arange(0, links.shape[0], size)
    to_nearest = np.full(links.shape[0], np.inf)
    columns = []
    for _ in range(min(PIVOTS, size)):
        pivots = first_nodes + to_nearest.reshape(-1, size).argmax(axis=1)
        columns.append(csgraph.dijkstra(links, indices=pivots, min_only=True))
        to_nearest = np.minimum(to_nearest, columns[-1])
    return np.stack(columns, axis=1)
