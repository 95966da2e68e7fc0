"""Small complete bipartite components, whose two sides springs would mix up."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency

MAX_SIZE = 32
MIN_SIDE = 3  # springs already draw smaller ones well: they are stars and squares


def face_to_face(z: Array, links: Adjacency) -> Array:
    """Redraw each complete bipartite row of `z` (components, size) as two facing arcs."""
    size = z.shape[1]
    if size > MAX_SIZE:
        return z
    linked = np.zeros((len(z), size, size), bool)
    node, neighbour = links.nonzero()
    linked[node // size, node % size, neighbour % size] = True
    right = linked[:, 0]  # the neighbours of the first node
    n_right = right.sum(axis=1, keepdims=True)
    n_on_side = np.where(right, n_right, size - n_right)
    links_across = (linked == right[:, :, None] ^ right[:, None]).all(axis=2)
    is_biclique = (links_across & (n_on_side >= MIN_SIDE)).all(axis=1, keepdims=True)
    rank = np.where(right, right.cumsum(axis=1), (~right).cumsum(axis=1))
    arc = np.exp(0.85j * np.pi * (0.5 - (rank - 0.5) / n_on_side))
    return np.where(is_biclique, np.where(right, arc, -arc.conj()), z)
