"""Finding many numbers or edges at once."""

import numpy as np

from gatviz.core.arrays import Array


def positions(wanted: Array, among: Array) -> Array:
    """Where each wanted number is among some distinct ones, or -1."""
    if not len(among):
        return np.full(len(wanted), -1)
    order = np.argsort(among, kind="stable")
    place = order[np.searchsorted(among[order], wanted) % len(among)]
    return np.where(among[place] == wanted, place, -1)


def edge_keys(edge_index: Array, n: int) -> Array:
    """One number for each edge."""
    return edge_index[1] * n + edge_index[0]


def without_loops(edge_index: Array) -> Array:
    return edge_index.compress(edge_index[0] != edge_index[1], axis=1)


def pair_keys(edge_index: Array, n: int) -> Array:
    """One number for each edge, which its reverse shares."""
    return edge_index.min(axis=0) * n + edge_index.max(axis=0)
