"""Moving points a little, until none are too close.

Throughout, the points stay in the square where |x| and |y| are at most `reach`.
"""

import numpy as np
from scipy.spatial import KDTree

from gatviz.core.arrays import Array
from gatviz.layout.mesh import Mesh
from gatviz.layout.points import coordinates, fitted, jitter, squared_length


def separate(z: Array, distance: float, reach: float) -> Array:
    """Points at least `distance` apart. The square must have 4 × distance² for each."""
    # Aim for more where there is room, so that edges show between nodes.
    roomy = min(0.56 / len(z) ** 0.5, 1.6 * distance)
    z = z + 1e-3 * distance * jitter(len(z))
    if len(z) > 200:
        z = _thin_crowds(z, roomy, reach)
    return _move_to_vacancies(_nudge_pairs(z, roomy, reach), distance, reach)


def _thin_crowds(z: Array, distance: float, reach: float) -> Array:
    """Spread crowded areas out as a whole. Nudging pairs would take thousands of rounds."""

    def outflow(gap: Array) -> Array:
        """A push away from a crowded place. It fades, so that distant points stay put."""
        square = squared_length(gap / distance)
        return gap / (2 * np.pi * distance**2 * (square + 0.25)) * np.exp(-square / 36)

    def excess(density: Array) -> Array:
        return np.log(np.maximum(density * distance**2, 1))

    mesh = Mesh(reach, distance, outflow, max_cells=512)
    for _ in range(12):
        z = fitted(z + mesh.field(z, excess), 2 * reach, max_stretch=1)
    return z


def _nudge_pairs(z: Array, distance: float, reach: float) -> Array:
    for _ in range(np.clip(1_000_000 // len(z), 8, 25)):
        i, j = _close_pairs(z, 0.95 * distance)
        gap = z[i] - z[j]
        nudge = (distance * np.sign(gap) - gap) / 2
        np.add.at(z, i, nudge)
        np.add.at(z, j, -nudge)
        coordinates(z)[:] = coordinates(z).clip(-reach, reach)
        if len(gap) == 0:
            break
    return z


def _move_to_vacancies(z: Array, distance: float, reach: float) -> Array:
    """Put each point that is still too close on the nearest vacant site of a square lattice.

    A point blocks at most four sites, so there are always enough.
    """
    movers = np.unique(_close_pairs(z, distance)[1])
    if len(movers) == 0:
        return z
    ticks = np.linspace(-reach, reach, int(2 * reach / distance) + 1)
    sites = (ticks[:, None] + 1j * ticks).ravel()
    settled = _tree(np.delete(z, movers))
    clearance, _ = settled.query(coordinates(sites), distance_upper_bound=distance)
    sites = sites[clearance >= distance]
    while len(movers):
        _, nearest = _tree(sites).query(coordinates(z[movers]))
        claimed, winners = np.unique(nearest, return_index=True)
        z[movers[winners]] = sites[claimed]
        movers, sites = np.delete(movers, winners), np.delete(sites, claimed)
    return z


def _close_pairs(z: Array, distance: float) -> Array:
    """(2, pairs), the lower index first."""
    return _tree(z).query_pairs(distance, output_type="ndarray").T


def _tree(z: Array) -> KDTree:
    return KDTree(coordinates(z), balanced_tree=False)  # quicker to build
