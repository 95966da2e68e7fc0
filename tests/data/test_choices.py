"""Each option of `load` means the same for every kind of source."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_files import arrows, both_ways, report, upload
from scipy import sparse

from gatviz import InputError, explore, load

EDGES = pd.DataFrame({"source": [0, 1, 2], "target": [1, 2, 3]})
NODES = pd.DataFrame(
    {
        "shelf": ["sea", "war", "sea", "war"],
        "book": ["Tide", "Iron", "Tide", "Ash"],
        "pages": [100.5, 200, 300, 400],
        "east": [0.5, 2, 4, 6],
        "north": [1.5, 1, 0, 0],
        "fold": ["train", "train", "val", "test"],
    }
)
CHOICES = {"label": "shelf", "names": "book", "positions": ("east", "north"), "split": "fold"}


def as_files(folder):
    EDGES.to_csv(folder / "e.csv", index=False)
    NODES.to_csv(folder / "n.csv")
    return folder / "e.csv", folder / "n.csv"


def as_networkx(_):
    g = nx.path_graph(4)
    nx.set_node_attributes(g, NODES.to_dict("index"))
    return (g,)


def as_pyg(_):
    import torch
    from torch_geometric.data import Data

    held = {k: v.tolist() if k in CHOICES.values() else torch.tensor(v) for k, v in NODES.items()}
    return (Data(edge_index=torch.tensor(load(EDGES).edge_index), num_nodes=4, **held),)


SOURCES = [
    as_files,
    as_networkx,
    pytest.param(lambda _: (EDGES, NODES), id="frames"),
    pytest.param(lambda _: (nx.to_numpy_array(nx.path_graph(4)), NODES), id="matrix"),
    pytest.param(as_pyg, marks=pytest.mark.torch),
]


@pytest.mark.parametrize("source", SOURCES)
def test_columns_are_chosen_by_name(source, tmp_path):
    graph = load(*source(tmp_path), features=["pages", "east"], **CHOICES)
    assert arrows(graph) == both_ways("01", "12", "23")
    assert (graph.labels.tolist(), graph.class_names) == ([0, 1, 0, 1], ["sea", "war"])
    assert graph.names == NODES.book.tolist()
    assert np.array_equal(graph.x, NODES[["pages", "east"]])
    assert np.array_equal(graph.positions, NODES[["east", "north"]])
    assert graph.test_mask.tolist() == [False, False, False, True]
    assert report(graph).count("Labels:") == 1
    with pytest.raises(InputError, match=r"label='shelve' is not a column .* 'shelf'"):
        load(*source(tmp_path), label="shelve")


@pytest.mark.parametrize("source", [*SOURCES, lambda _: (load(EDGES),), lambda _: (EDGES,)])
def test_arrays_stand_in_for_columns(source, tmp_path):
    x, points = sparse.eye_array(4), np.arange(8).reshape(4, 2)
    graph = load(
        *source(tmp_path), label=[1, 1, 0, 0], features=x, names=list("abca"), positions=points
    )
    assert (graph.labels.tolist(), graph.names) == ([1, 1, 0, 0], list("abca"))
    assert np.array_equal(graph.x.toarray(), np.eye(4))
    assert np.array_equal(graph.positions, points)
    with pytest.raises(InputError, match="expected 4 entries"):
        load(*source(tmp_path), label=[0, 1])


def test_dicts_and_series_go_by_id():
    edges = pd.DataFrame({"source": ["b", "c"], "target": ["a", "a"]})
    label = pd.Series({"a": "hub", "b": "leaf", "c": "leaf"})
    graph = load(edges, label=label, positions={"a": (0, 0), "c": (1, 2), "b": (3, 4)})
    assert (graph.node_ids, graph.y.tolist()) == (list("bac"), [1, 0, 1])
    assert graph.positions.tolist() == [[3, 4], [0, 0], [1, 2]]


def test_with_no_label_the_columns_that_could_be_one_are_offered():
    graph = load(EDGES, NODES)
    assert (graph.y, graph.could_label) == (None, ("shelf", "book"))
    assert "label=; 'shelf', 'book' could serve" in report(graph)


def test_false_turns_a_convention_off():
    nodes = pd.DataFrame({"x": [5, 6, 7, 8], "y": [0, 1, 0, 1], "club": list("aabb")})
    graph = load(EDGES, nodes, positions=False, label=False)
    assert (graph.positions, graph.y) == (None, None)
    assert graph.feature_names == ["x", "y", "club=a", "club=b"]
    assert load(EDGES, nodes, label="y").y.tolist() == [0, 1, 0, 1]
    assert "structural" in report(load(EDGES, NODES, features=[]))


def test_columns_with_no_header_are_chosen_by_position():
    graph = upload("a,b\nb,c", "7,a,u,1\n8,b,v,0\n9,c,u,0", id=1, label=3, node_table="file1")
    assert (graph.node_ids, graph.y.tolist()) == (list("abc"), [1, 0, 0])


def test_revising_a_graph_leaves_the_original_and_takes_the_answer_out_of_the_features():
    graph = load(EDGES, NODES[["pages"]].assign(read=[1, 0, 0, 1]))
    revised = load(graph, label="read")
    assert (revised.labels.tolist(), revised.feature_names) == ([1, 0, 0, 1], ["pages"])
    assert (graph.y, graph.feature_names) == (None, ["pages", "read"])
    assert load("karate", names=range(1, 35)).names[33] == "34"


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix, pd.DataFrame])
def test_in_a_matrix_row_i_attends_to_column_j(form):
    assert arrows(load(form(np.array([[0, 1, 0], [0, 0, 2], [0, 0, 0]])))) == [
        ("1", "0"),
        ("2", "1"),
    ]


def test_a_dataframe_keeps_its_values_and_its_vectors():
    nodes = pd.DataFrame({"id": [3.0, 2, 1, 0], "size": [0.1 + 0.2] * 4, "code": list(np.eye(4))})
    graph = load(EDGES, nodes.assign(label=pd.array([1, None, 0, 1], "Int64")))
    assert (graph.node_ids, graph.y.tolist()) == (list("3210"), [1, -1, 0, 1])
    assert graph.x[1].tolist() == [0.1 + 0.2, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"label": "pages"}, "a quantity"),
        ({"label": "shelf", "features": ["shelf"]}, "is the label"),
        ({"positions": ("east", "book")}, "two columns of numbers"),
        ({"positions": ("east",)}, "two columns of numbers"),
        ({"ends": "source"}, "takes two columns"),
        ({"ends": ("source", "source")}, "twice"),
        ({"split": "shelf"}, "expected train, val, test"),
        ({"split": 2}, "from 0 to 0"),
        ({"id": "shelf"}, "already in row 0"),
        ({"header": "yes"}, "True or False"),
        ({"label": ["shelf"]}, "expected 4 entries"),
        ({"features": {"pages"}}, "not set"),
    ],
)
def test_wrong_choices_are_named(choices, message):
    with pytest.raises(InputError, match=message):
        load(EDGES, NODES, **choices)


def test_options_that_cannot_apply_are_refused():
    for source in ("karate", nx.path_graph(2)):
        with pytest.raises(InputError, match="ends= does not apply"):
            load(source, ends=(0, 1))
    with pytest.raises(InputError, match="is square"):
        load(np.zeros((2, 5)))


def test_a_scene_with_other_features_is_a_graph_like_any_other():
    state = explore(load("communities", features=[])).state
    state.noise = 0.5
    assert state.trace.graph.x.shape[1] == 26


@pytest.mark.torch
def test_labels_of_whole_graphs_and_of_one_node_type():
    import torch
    from torch_geometric.data import Data, HeteroData

    edges = torch.tensor([[0, 1], [1, 2]])
    graphs = [Data(torch.eye(3), edges, toxic=torch.tensor([k])) for k in (1, 0)]
    graph = load(graphs, label="toxic")
    assert (graph.y, graph.graph_y.tolist()) == (None, [1, 0])
    typed = HeteroData()
    typed["film"].x, typed["film"].genre = torch.eye(2), torch.tensor([1, 0])
    typed["actor"].x, typed["film", "stars", "actor"].edge_index = torch.eye(3), edges
    assert load(typed, label="genre").labels.tolist() == [1, 0, -1, -1, -1]
