import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gatviz


def test_importing_gatviz_loads_neither_panel_nor_torch():
    script = (
        "import sys, gatviz; gatviz.gat([1], [1], 1, [1, 1]); gatviz.train('plain', epochs=1)\n"
        "print(sorted({'panel', 'bokeh', 'torch', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_arguments_read_back_and_later_changes_to_them_do_not():
    edges, x = np.array([[0, 1], [1, 2]]), np.ones((3, 2), "f4")
    graph = gatviz.Graph(edges, x, [0, 1, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], ["007", "7", "NA"])
    edges[:], x[:] = 0, 0
    assert graph.edge_index.tolist() == [[0, 1], [1, 2]]
    assert graph.x.sum() == 6
    assert graph.node_ids == ["007", "7", "NA"]
    assert graph.test_mask.tolist() == [False, False, True]
    assert (graph.directed, graph.edge_count) == (True, 2)


def test_self_loops_are_not_counted_and_an_undirected_edge_counts_once():
    graph = gatviz.Graph([[0, 0, 1], [0, 1, 0]], [1, 2])
    assert (graph.directed, graph.edge_count, len(graph.edges)) == (False, 1, 4)
    assert graph.without_edges([(1, 0)]).edge_count == 0


def test_labels_may_be_names_or_missing():
    assert gatviz.Graph([], [1, 2, 3], ["b", None, "a"]).y.tolist() == [1, -1, 0]
    assert gatviz.Graph([], [1, 2, 3], [1, np.nan, -5]).y.tolist() == [1, -1, -1]
    assert gatviz.Graph([], [1, 2, 3], pd.Series(["b", None, "a"], dtype="string")).y[1] == -1


def test_minus_one_and_one_are_two_classes():
    graph = gatviz.Graph([], [1, 2, 3], [1, -1, None])
    assert (graph.y.tolist(), graph.class_names) == ([1, 0, -1], ["-1", "1"])


def test_a_data_frame_keeps_its_column_names():
    assert gatviz.Graph([], pd.DataFrame({"age": [1], "pay": [2]})).feature_names == ["age", "pay"]


def test_an_edge_listed_twice_does_not_make_a_graph_directed():
    assert not gatviz.Graph([[0, 0, 1], [1, 1, 0]], [1, 2]).directed


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"edge_index": [[0, 1], [1, 2], [2, 0]]}, r"expected a dense \(2, edges\)"),
        ({"edge_index": [[0], [3]]}, "names node 3, but x has rows for nodes 0 to 2"),
        ({"edge_index": [[0], [-1]]}, "names node -1"),
        ({"x": [1, np.inf, 2]}, "x holds NaN or infinity"),
        ({"x": []}, "at least 1 of each"),
        ({"y": [0.5, 1, 2]}, "not a quantity"),
        ({"y": [0, 1]}, r"expected \(3,\)"),
        ({"y": [0, 1, 10**9]}, "the limit is 1,000"),
        ({"train_mask": [0, 2]}, "train_mask must be True or False for each node"),
        ({"node_ids": ["a", "b", "a"]}, "repeats 'a'"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(gatviz.InputError, match=message):
        gatviz.Graph(**{"edge_index": [], "x": [1, 2, 3]} | changes)


def test_an_edge_joins_two_different_nodes_either_way():
    graph = gatviz.Graph([[0, 2, 3], [1, 1, 3]], np.eye(4))
    source, target = np.indices((4, 4)).reshape(2, -1)
    found = np.argwhere(graph.joins(source, target).reshape(4, 4))
    assert found.tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
