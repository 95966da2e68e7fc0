"""Small graphs, drawn so that distances on paper match chosen distances between nodes."""

import numpy as np
from scipy.sparse import csgraph

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency
from gatviz.layout.points import jitter

STARTS = 12  # a start can end with a branch folded over, so the best of several is kept
STEPS = 120


def hops_between(links: Adjacency) -> Array:
    """(n, n). Nodes that no path joins count as a little further apart than any that one does."""
    hops = csgraph.shortest_path(links, unweighted=True)
    return np.where(np.isfinite(hops), hops, hops[np.isfinite(hops)].max() + 2)


def least_stress(distance: Array, *weights: Array) -> Array:
    """Points whose gaps are near `distance`, lying along x. Each (n, n) weight is used in turn.

    This is stress majorisation (SMACOF), started from classical scaling.
    """
    n = len(distance)
    if n == 1:
        return np.zeros(1, complex)
    centring = np.eye(n) - 1 / n
    sizes, axes = np.linalg.eigh(-centring @ distance**2 @ centring / 2)
    first = (axes[:, -2:] * np.sqrt(np.abs(sizes[-2:]))) @ [1j, 1]
    z = first + np.linspace(0.05, 1.5, STARTS)[:, None] * jitter(STARTS * n).reshape(STARTS, n)
    for weight in weights:
        z = settled(z, distance, weight)
    errors = abs(z[:, :, None] - z[:, None]) - distance
    best = z[(weights[-1] * errors**2).sum(axis=(1, 2)).argmin()]
    return best * np.exp(-0.5j * np.angle((best**2).sum()))


def settled(z: Array, distance: Array, weight: Array) -> Array:
    """Move each row of points downhill in Σ weight · (gap − distance)²."""
    weight = weight * (1 - np.eye(len(weight)))
    solver = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, hermitian=True)
    for _ in range(STEPS):
        z = (weight * distance * np.sign(z[..., None] - z[..., None, :])).sum(axis=-1) @ solver
    return z


def small_layout(links: Adjacency) -> Array:
    """Points with linked nodes about 1 apart."""
    hops = hops_between(links)
    return least_stress(hops**0.85, np.maximum(hops, 1) ** -2)
