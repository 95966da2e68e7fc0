import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gatviz.core import batches
from gatviz.core.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch_geometric import EdgeIndex  # noqa: E402
from torch_geometric.data import Batch, Data, HeteroData  # noqa: E402
from torch_geometric.datasets import FakeDataset, KarateClub  # noqa: E402

from gatviz.data.pyg_data import convert  # noqa: E402

EDGES = [[0, 1, 2], [1, 2, 3]]


def make(**more):
    return Data(**{"x": torch.eye(4), "edge_index": torch.tensor(EDGES), **more})


def test_a_dataset_of_one_graph():
    graph = convert(KarateClub())
    assert graph.report[0] == "34 nodes and 78 undirected edges"
    assert (len(graph.class_names), graph.train_mask.sum(), graph.batch) == (4, 4, None)


def test_a_list_a_batch_and_a_dataset_agree():
    dataset = FakeDataset(3, avg_num_nodes=8, avg_degree=2, num_channels=2, task="graph")
    batch = Batch.from_data_list(list(dataset))
    for graph in map(convert, (dataset, list(dataset), batch)):
        assert graph.y is None
        assert_array_equal(graph.graph_y, batch.y)
        assert_array_equal(graph.batch, batch.batch)
        assert_array_equal(batches.member(graph, 2).edge_index, dataset[2].edge_index)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([0, 2, 1, -1], [0, 2, 1, -1]),
        ([[0], [1], [1], [0]], [0, 1, 1, 0]),
        ([0.0, 1.0, float("nan"), 2.0], [0, 1, -1, 2]),
        ([[0, 1], [1, 0], [1, 0], [0, 1]], [1, 0, 0, 1]),
        ([0.5, 1.0, 2.0, 0.0], None),
        ([12.0, 40.0, 7.0, 3.0], None),
        ([[1, 1], [1, 0], [0, 0], [0, 1]], None),
        ([0, 1, 0], None),
        ([0, 1, 2, 10**6], None),
    ],
)
def test_labels(y, expected):
    graph = convert(make(y=torch.tensor(y)))
    assert (None if graph.y is None else graph.y.tolist()) == expected
    if (expected is None and len(y) == 4) or isinstance(y[0], float):
        assert_array_equal(graph.targets, np.reshape(y, (4, -1)))
    else:
        assert graph.targets is None


def test_one_graph_with_one_label():
    graph = convert(make(y=torch.tensor(0)))
    assert (graph.graph_y.tolist(), graph.batch.tolist()) == ([0], [0] * 4)
    assert len(graph.class_names) == 2


def test_names():
    graph = convert(
        make(y=torch.tensor([0, 1, 0, 1]), class_names=list("xyz"), node_ids=list("abcd"))
    )
    assert (graph.class_names, graph.node_ids) == (list("xyz"), list("abcd"))


def test_masks():
    splits = torch.eye(4, dtype=torch.bool)
    graph = convert(make(train_mask=splits, test_mask=torch.tensor([3, 1]), val_mask=torch.ones(9)))
    assert (graph.train_mask.tolist(), graph.test_mask.tolist()) == ([1, 0, 0, 0], [0, 1, 0, 1])
    assert graph.val_mask is None
    assert (graph.splits, graph.split) == (4, None)
    assert graph.with_split(2).train_mask.tolist() == [0, 0, 1, 0]


def test_missing_features_become_structural():
    graph = convert(make(x=None))
    assert graph.x.shape == (4, len(graph.feature_names))
    assert convert(make(x=None, num_nodes=6)).n == 6


@pytest.mark.parametrize(
    "x", [torch.eye(4).bfloat16(), torch.eye(4).requires_grad_(), torch.eye(4).long(), np.eye(4)]
)
def test_kinds_of_features(x):
    assert_array_equal(convert(make(x=x)).x, np.eye(4))


def test_kinds_of_edges():
    adj_t = torch.sparse_coo_tensor(
        [[3, 1, 2], [2, 0, 1]], [1.0] * 3, (4, 4), check_invariants=True
    )
    assert convert(make(edge_index=None, adj_t=adj_t)).edge_index.tolist() == EDGES
    assert not adj_t.is_coalesced()
    assert convert(make(edge_index=EdgeIndex(EDGES))).edge_index.tolist() == EDGES


def test_a_cut_filters_what_has_a_row_per_edge_whatever_its_name():
    data = make(
        weight=torch.arange(3), edge_label_index=torch.tensor([[0], [3]]), edge_label=torch.ones(1)
    )
    graph = convert(data)
    data.weight += 5
    kept = [value.tolist() for value in graph.without_edges([(1, 2)]).extras.values()]
    assert kept == [[0, 2], [[0], [3]], [1]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (HeteroData(), "no nodes"),
        (make(x=None, x_s=torch.eye(4), x_t=torch.eye(2)), "as a HeteroData"),
        (make(x=torch.eye(2)), "names node 2"),
        (make(x=None, num_nodes=2), "names node 2"),
        (make(edge_index=None), "no edges"),
        (make(batch=torch.zeros(2)), "batch must"),
        ([], "no graphs"),
        ([make(), "text"], "not str"),
        ([make(), make(x=torch.ones(4, 2))], "matching attributes"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        convert(data)


@pytest.mark.parametrize("dtype", [torch.long, torch.float])
def test_minus_one_and_one_are_two_classes(dtype):
    data = KarateClub()[0]
    positive, data.y = data.y > 1, ((data.y > 1) * 2 - 1).to(dtype)
    graph = convert(data)
    assert graph.class_names == ["-1", "1"]
    assert_array_equal(graph.y, positive)


def test_lists_arrays_and_tensors_are_interchangeable():
    data = Data([[0.5], [1.5]], torch.tensor([[0], [1]]), y=torch.tensor([1, 0]), num_nodes=2)
    data.class_names, data.node_ids = np.array(["ant", "bee"]), torch.tensor([7, 9])
    graph = convert(data)
    assert (graph.class_names, graph.node_ids) == (["ant", "bee"], ["7", "9"])
    assert graph.x.tolist() == [[0.5], [1.5]]
