import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from gatviz.layout.adjacency import undirected
from gatviz.layout.molecule import molecule_layout


def test_naphthalene_is_two_regular_hexagons():
    honeycomb = nx.convert_node_labels_to_integers(nx.hexagonal_lattice_graph(1, 2))
    xy = molecule_layout(undirected(np.array(honeycomb.edges).T, 10))
    assert pdist(xy) == pytest.approx(pdist([at for _, at in honeycomb.nodes("pos")]), abs=0.05)


def test_the_ions_of_a_salt_lie_apart():
    assert pdist(molecule_layout(undirected(np.array([[0], [1]]), 4))).min() > 0.9


@pytest.mark.torch
@pytest.mark.parametrize(
    "smiles", ["Cn1cnc2c1c(=O)n(C)c(=O)n2C", "O=[N+]([O-])c1ccc2ccc3cccc4ccc1c2c34", "CCCCCCCC"]
)
def test_rigid_molecules_and_chains_lie_as_rdkit_draws_them(smiles):
    from rdkit import Chem
    from rdkit.Chem import rdDepictor

    molecule = Chem.MolFromSmiles(smiles)
    rdDepictor.Compute2DCoords(molecule)
    theirs = molecule.GetConformer().GetPositions()[:, :2]
    ours = molecule_layout(
        undirected(np.array(Chem.GetAdjacencyMatrix(molecule).nonzero()), len(theirs))
    )
    bond = pdist(theirs).min()
    assert np.sort(pdist(ours)) == pytest.approx(np.sort(pdist(theirs)) / bond, rel=0.08)


def test_no_two_atoms_overlap_in_1_8_dinitronaphthalene():
    bonds = [
        *nx.cycle_graph(10).edges,
        (0, 5),
        (1, 10),
        (10, 11),
        (10, 12),
        (9, 13),
        (13, 14),
        (13, 15),
    ]
    assert pdist(molecule_layout(undirected(np.array(bonds).T, 16))).min() > 0.7
