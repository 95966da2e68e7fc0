"""Names, positions, molecules and types of PyG data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gatviz.core import batches
from gatviz.core.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from pyg_models import films, make, ring  # noqa: E402
from torch_geometric.data import Batch  # noqa: E402
from torch_geometric.utils import from_smiles  # noqa: E402

from gatviz.data import molecules  # noqa: E402
from gatviz.data.pyg_data import convert  # noqa: E402
from gatviz.models.pyg.data import to_data  # noqa: E402


def test_nodes_in_a_list_keep_their_own_ids_names_and_places():
    graphs = [
        ring(3, title=list(t), node_ids=list("xyz"), pos=torch.rand(3, 2)) for t in ("ABC", "DEE")
    ]
    for source in (graphs, Batch.from_data_list(graphs)):
        member = batches.member(convert(source), 1)
        assert (member.node_ids, member.names) == (list("xyz"), list("DEE"))
        assert_array_equal(member.positions, graphs[1].pos)


def test_a_graphs_own_name_and_places_in_space_are_not_the_nodes():
    graph = convert(make(name="abcd", pos=torch.rand(4, 3)))
    assert (graph.has_names, graph.positions) == (False, None)


def test_molecules_from_smiles():
    graph = convert([from_smiles("c1ccccc1"), from_smiles("N#CC=O", with_hydrogen=True)])
    benzene, other = batches.member(graph, 0), batches.member(graph, 1)
    assert (set(benzene.bonds), other.names) == ({1.5}, list("NCCOH"))
    assert sorted(other.bonds[other.edge_index[0] < other.edge_index[1]]) == [1, 1, 2, 3]
    radii = np.linalg.norm(benzene.positions - benzene.positions.mean(axis=0), axis=1)
    assert_allclose(radii, 1.5, atol=1e-3)


def test_atoms_carry_their_formal_charges():
    assert convert(from_smiles("C[N+](=O)[O-].[Fe+3]")).names == ["C", "N⁺", "O", "O⁻", "Fe³⁺"]


@pytest.mark.parametrize("smiles", ["CC(C)O", "CC", "not a molecule"])
def test_a_smiles_that_is_not_the_graph_draws_nothing(smiles):
    data = from_smiles("CCCO")
    data.smiles = smiles
    graph = convert(data)
    assert (graph.has_names, graph.bonds, graph.positions) == (False, None, None)
    assert "not drawn" in " ".join(graph.report)


def test_without_rdkit_the_report_asks_for_it(monkeypatch):
    monkeypatch.setattr(molecules, "find_spec", lambda name: None)
    assert "install RDKit" in " ".join(convert(from_smiles("CO")).report)


def test_one_hot_atoms_are_named_only_by_the_user():
    data = make(x=torch.eye(2)[[0, 1, 1, 0]], edge_attr=torch.eye(2)[[0, 0, 1, 1, 0, 0, 1]])
    assert not convert(data).has_names
    data.elements, data.bond_orders = ["C", "Cl"], [1, 2]
    graph = convert([data, data])
    assert (graph.names[4:], graph.bonds[:3].tolist()) == (["C", "Cl", "Cl", "C"], [1, 1, 2])
    data.elements = ["C"]
    with pytest.raises(InputError, match="elements must have an entry for each"):
        convert(data)


def test_a_typed_graph_goes_back_as_it_came():
    data = films()
    data["film"].train_mask, data["actor"].n_id = torch.eye(4, 2) > 0, torch.arange(5) + 10
    data["directs"].edge_attr, data["studio"].num_nodes = torch.rand(3, 2), 2
    data["studio"].x = torch.tensor([4, 7])
    graph = convert(data)
    assert graph.node_ids[4:6] == ["actor 14", "film 0"]
    assert (graph.names[4:6], graph.own_ids[4:6]) == (["actor 14", "W"], ["14", "0"])
    assert (graph.splits, np.flatnonzero(graph.with_split(1).train_mask).tolist()) == (2, [6])
    back = to_data(graph, None, torch.zeros(1))
    assert back.metadata() == data.metadata()
    for key, store in (*data.node_items(), *data.edge_items()):
        for name, value in store.items():
            assert_array_equal(back[key][name], value)


def test_labels_on_two_types_are_not_chosen_between():
    data = films()
    data["actor"].y = torch.zeros(5, dtype=torch.long)
    graph = convert(data)
    assert graph.y is None
    assert "keep one" in graph.report[-1]
