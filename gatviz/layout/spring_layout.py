"""Where each node goes in the picture of the graph.

Each connected component is sketched from graph distances, then relaxed under springs. The
components are packed into a square, and nodes that touch are moved apart.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csgraph

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency, undirected
from gatviz.layout.bicliques import face_to_face
from gatviz.layout.packing import pack
from gatviz.layout.points import coordinates, fitted
from gatviz.layout.sketch import sketch
from gatviz.layout.spacing import separate
from gatviz.layout.springs import relax

PAIRS_PER_BATCH = 200_000  # keeps the table of pairwise forces in cache


def node_radius(n: int) -> float:
    """The radius at which to draw n nodes. Together they cover at most 18% of the unit square."""
    return min(0.04, 0.112 * n**-0.377, 0.24 * n**-0.5)


def spring_layout(edge_index: Array, n: int) -> Array:
    """Positions (n, 2) in the unit square, at which discs of `node_radius(n)` do not touch.

    Direction, self-loops and repeated edges are ignored.
    """
    links = undirected(edge_index, n)
    batches = list(_equal_components(links))
    shapes = [_shapes(links, nodes) for nodes in batches]
    radius = node_radius(n)
    reach = 0.5 - 1.25 * radius
    z = separate(fitted(pack(shapes), 2 * reach), 2.02 * radius, reach)
    positions = np.empty((n, 2), np.float32)
    positions[np.concatenate(batches, axis=None)] = 0.5 + coordinates(z)
    return positions


def _equal_components(links: Adjacency) -> Iterator[Array]:
    """Node numbers (components, size), largest first. A batch is laid out in one go."""
    _, component = csgraph.connected_components(links, directed=False)
    sizes = np.bincount(component)[component]
    nodes = np.lexsort((component, -sizes))
    for group in np.split(nodes, np.flatnonzero(np.diff(sizes[nodes])) + 1):
        size = sizes[group[0]]
        rows = group.reshape(-1, size)
        count = max(1, PAIRS_PER_BATCH // size**2)
        yield from np.split(rows, range(count, len(rows), count))


def _shapes(links: Adjacency, nodes: Array) -> Array:
    """Points (components, size), each row at its own scale."""
    count, size = nodes.shape
    if size <= 3:
        return np.tile(np.exp(2j * np.pi * (np.arange(size) / size + 1 / 8)), (count, 1))
    links = links[nodes.ravel()][:, nodes.ravel()]
    return face_to_face(relax(sketch(links, size), links), links)
