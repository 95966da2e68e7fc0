"""A molecule as chemists draw it: bonds of one length, regular rings, and zigzag chains."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.layout.adjacency import Adjacency
from gatviz.layout.points import coordinates
from gatviz.layout.stress import hops_between, least_stress, settled

MAX_ATOMS = 120  # the time grows with the square of this; springs draw larger ones
CLASH = 0.7  # bond lengths
MAX_RING = 8  # a larger ring is drawn as a chain that closes


def molecule_layout(links: Adjacency) -> Array:
    """Positions (atoms, 2), with bonds of length 1."""
    hops = hops_between(links)
    distance = np.hypot(hops * 3**0.5 / 2, hops % 2 / 2)  # along a zigzag with angles of 120°
    crowded = links[links.sum(axis=1) > 3]  # four bonds on one atom leave no room for 120°
    distance[(hops == 2) & ((crowded.T @ crowded).toarray() > 0)] = 1.6
    firmness = np.select([hops == 1, hops == 2], [10.0, 40.0], 1.0)  # lengths, and angles
    for ring in sorted(smallest_rings(links).values(), key=len, reverse=True):
        steps = np.subtract.outer(range(len(ring)), range(len(ring)))
        chords = abs(np.sin(np.pi * steps / len(ring))) / np.sin(np.pi / len(ring))
        distance[np.ix_(ring, ring)], firmness[np.ix_(ring, ring)] = chords, 100
    # Far pairs unfold the molecule first. Then near pairs alone set its angles.
    reach = np.maximum(distance, 1)
    z = least_stress(distance, reach**-2, firmness * reach**-3, firmness * reach**-6)
    # Groups on nearby atoms can land on one spot, which would read as a ring. Bend them apart.
    clash = (abs(z[:, None] - z) < CLASH) & (hops > 2)
    if clash.any():
        weight = np.where(clash, 20, firmness * reach**-6)
        inwards = links @ z / np.maximum(links.sum(axis=1), 1) - z  # so that crossed bonds uncross
        z = z + 0.5 * inwards * clash.any(axis=1)
        z = settled(z, np.where(clash, 1.1, distance), weight)
    bond = np.subtract(*z[np.array(links.nonzero())])
    # Rotate so that hexagons stand on a corner. Their bonds are multiples of 60° apart, so the
    # sixth power gives them all one angle.
    return coordinates(z * np.exp(-1j * np.angle(-(bond**6).sum()) / 6))


def smallest_rings(links: Adjacency) -> dict[tuple[int, int], list[int]]:
    """For each bond (a, b) in a ring, with a < b: the atoms of its smallest ring, in order."""
    import networkx as nx  # slow to import

    molecule, rings = nx.from_scipy_sparse_array(links), {}
    for a, b in list(molecule.edges):
        molecule.remove_edge(a, b)
        if ring := nx.single_source_shortest_path(molecule, a, MAX_RING - 1).get(b):
            rings[min(a, b), max(a, b)] = ring
        molecule.add_edge(a, b)
    return rings
