import numpy as np
import pytest

from gatviz.core import batches
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph, Types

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


def test_a_member_counts_its_nodes_from_0_and_its_title_from_1():
    graph = Graph(EDGES, np.arange(5), names="CNOCH", batch=np.array([0, 1, 0, 1, 1]), name="Set")
    member = batches.member(graph, 1)
    assert (member.node_ids, member.names, member.name) == (
        list("012"),
        list("NCH"),
        "Set, graph 2",
    )
    assert graph.own_ids == list("00112")


def typed():
    relations = (("a", "r", "b"), ("b", "s", "b"))
    types = Types(("a", "b"), np.array([0, 0, 1, 1, 1]), relations, np.array([0, 0, 1, 1]))
    more = {"bonds": np.arange(4.0), "targets": np.arange(5.0)[:, None], "types": types}
    return Graph(EDGES, np.arange(5), train_mask=np.eye(5, 2), **more).with_split(1)


def test_a_subgraph_slices_everything_alike():
    part = batches.subgraph(typed(), [4, 1, 3], np.array([True, True, False, True]))
    assert part.edge_index.tolist() == [[1, 0], [2, 1]]
    assert (part.node_ids, part.own_ids) == (list("413"), list("211"))
    assert (part.types.of_node.tolist(), part.types.of_edge.tolist()) == ([1, 0, 1], [0, 1])
    assert (part.bonds.tolist(), part.targets.ravel().tolist()) == ([1, 3], [4, 1, 3])
    assert (part.split, part.train_mask.tolist()) == (1, [False, True, False])


@pytest.mark.parametrize("make", [typed, lambda: batches.member(interleaved(), 1)])
def test_each_copy_is_the_graph_without_its_own_edges(make):
    graph = make()
    masks = ~np.eye(graph.edge_index.shape[1], dtype=bool)
    side_by_side = batches.copies(graph, masks)
    for k, mask in enumerate(masks):
        copy = batches.member(side_by_side, k)
        alone = batches.subgraph(graph, np.arange(graph.n), mask)
        for name in ("edge_index", "x", "bonds", "targets", "graph_y", "types"):
            np.testing.assert_equal(getattr(copy, name), getattr(alone, name))
        for key in alone.extras.keys() - {batches.WHOLE}:
            np.testing.assert_equal(copy.extras[key], alone.extras[key])


def test_size():
    single = Graph(EDGES, np.arange(5))
    assert (batches.size(single), batches.size(interleaved())) == (1, 2)
    assert batches.member(single, 0) is single


@pytest.mark.parametrize("k", [-1, 2])
def test_no_such_member(k):
    with pytest.raises(InputError, match="graphs 0 to 1"):
        batches.member(interleaved(), k)
