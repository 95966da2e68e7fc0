"""Where the lines of a molecule's skeletal formula go, for the page and for figures alike."""

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.graph import Graph
from gatviz.layout.adjacency import undirected
from gatviz.layout.molecule import smallest_rings

MOST_ATOMS = 300  # a larger molecule's letters could not be read
BOND_LENGTH = 3.2  # in node radii, as are the next two
LINE_GAP = 0.55  # between the lines of a double bond
LETTER_ROOM = 0.72  # a bond stops this far from a letter
AROMATIC = 1.5


def is_molecule(graph: Graph) -> bool:
    return graph.bonds is not None and graph.n <= MOST_ATOMS


def atom_radius(graph: Graph, z: Array) -> float:
    lengths = abs(np.subtract(*z[graph.edge_index]))
    return float(np.median(lengths[lengths > 0]) if lengths.any() else 1) / BOND_LENGTH


def has_letter(graph: Graph) -> Array:
    """Carbon is a bare corner, unless it has no bond to show where it is."""
    alone = ~np.isin(np.arange(graph.n), graph.edge_index)
    return ((np.array(graph.names) != "C") | alone) & graph.has_names


def skeleton(graph: Graph, z: Array, radius: float) -> tuple[list[Array], list[Array], Array]:
    """Solid lines, the dashed lines inside aromatic rings, and which atoms have a letter."""
    assert graph.bonds is not None
    rings = smallest_rings(undirected(graph.edge_index, graph.n))
    lettered = has_letter(graph)
    pairs, first = np.unique(np.sort(graph.edge_index.T), axis=0, return_index=True)
    solid: list[Array] = []
    dashed: list[Array] = []
    for (a, b), order in zip(pairs, graph.bonds[first], strict=True):
        if order == 0:  # an edge of the graph that is no bond
            continue
        along = np.sign(z[b] - z[a]) * radius
        inwards = np.array([along, -along])
        ends, side = z[[a, b]] + LETTER_ROOM * lettered[[a, b]] * inwards, 1j * along * LINE_GAP
        if order == AROMATIC or (order == 2 and (a, b) in rings):
            centre = z[rings.get((a, b), [a])].mean()
            side *= np.copysign(1, ((centre - z[a]) * side.conjugate()).real)
            solid.append(ends)
            inner = ends + side + 0.35 * ~lettered[[a, b]] * inwards
            (dashed if order == AROMATIC else solid).append(inner)
        else:
            count = int(order) if order in (2, 3) else 1
            solid += [ends + side * (k - (count - 1) / 2) for k in range(count)]
    return solid, dashed, lettered
