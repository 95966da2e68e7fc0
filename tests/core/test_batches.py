import numpy as np
import pytest

from gatviz.core import batches
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph

EDGES = [[0, 1, 3, 4], [2, 3, 4, 1]]


def interleaved():
    extras = {
        "pos": np.arange(5) * 10,
        "edge_attr": np.arange(4),
        batches.PER_GRAPH + "u": np.arange(4),
        batches.NODE_NUMBERS + "pair_index": np.array([[0, 4], [2, 3]]),
        batches.SHARED + "scale": 7,
    }
    return Graph(
        EDGES,
        np.arange(5),
        node_ids="abcde",
        class_names=["no", "yes"],
        batch=np.array([0, 1, 0, 1, 1]),
        graph_y=np.array([0, 1]),
        extras=extras,
    )


def test_a_member_has_its_own_share_of_everything():
    graph = batches.member(interleaved(), 1)
    assert graph.node_ids == ["b", "d", "e"]
    assert graph.edge_index.tolist() == [[0, 1, 2], [1, 2, 0]]
    assert (graph.x.ravel().tolist(), graph.batch.tolist()) == ([1, 3, 4], [0, 0, 0])
    assert (graph.graph_y.tolist(), graph.class_names) == ([1], ["no", "yes"])
    extras = [np.asarray(graph.extras[key]).tolist() for key in interleaved().extras]
    assert extras == [[10, 30, 40], [1, 2, 3], [2, 3], [[2], [1]], 7]


def test_size():
    single = Graph(EDGES, np.arange(5))
    assert (batches.size(single), batches.size(interleaved())) == (1, 2)
    assert batches.member(single, 0) is single


@pytest.mark.parametrize("k", [-1, 2])
def test_no_such_member(k):
    with pytest.raises(InputError, match="graphs 0 to 1"):
        batches.member(interleaved(), k)
