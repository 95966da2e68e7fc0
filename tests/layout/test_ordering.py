import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gatviz.layout.ordering import blocks, matrix_order


def shuffled(graph):
    """The graph's edges under random node numbers, and each old node's new number."""
    number = np.random.default_rng(0).permutation(len(graph))
    return number[np.array(graph.edges).T], number


def rows(edge_index, labels):
    return np.argsort(matrix_order(edge_index, labels))


@given(n=st.integers(1, 80), edges=st.integers(0, 200), seed=st.integers(0, 999))
def test_order_is_a_permutation_grouped_by_class_with_unlabelled_last(n, edges, seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 3, n)
    order = matrix_order(rng.integers(n, size=(2, edges)), labels)
    assert order.dtype == np.int64
    assert sorted(order) == list(range(n))
    assert list(labels[order]) == sorted(labels, key=lambda label: (label < 0, label))


@given(n=st.integers(1, 80), seed=st.integers(0, 999))
def test_a_class_without_inner_edges_keeps_index_order(n, seed):
    rng = np.random.default_rng(seed)
    labels, edge_index = rng.integers(3, size=n), rng.integers(n, size=(2, 4 * n))
    inner = (labels[edge_index] == 1).all(axis=0) & (edge_index[0] != edge_index[1])
    order = matrix_order(edge_index[:, ~inner], labels)
    assert list(order[labels[order] == 1]) == list(np.flatnonzero(labels == 1))


def test_a_shuffled_path_lies_along_the_diagonal():
    edge_index, _ = shuffled(nx.path_graph(500))
    source, target = rows(edge_index, np.zeros(500, int))[edge_index]
    assert abs(source - target).max() == 1


def test_components_become_blocks():
    edge_index, number = shuffled(nx.caveman_graph(10, 6))
    blocks = rows(edge_index, np.zeros(60, int))[number].reshape(10, 6)
    assert (np.ptp(blocks, axis=1) == 5).all()


def test_communities_without_labels_become_blocks():
    edge_index, number = shuffled(nx.planted_partition_graph(3, 100, 0.1, 0.005, seed=0))
    thirds = rows(edge_index, np.full(300, -1))[number].reshape(3, 100) // 100
    assert min(np.bincount(community).max() for community in thirds) >= 90


@given(n=st.integers(1, 60), edges=st.integers(0, 150), seed=st.integers(0, 999))
def test_a_typed_graph_is_in_blocks_by_type_and_then_class(n, edges, seed):
    rng = np.random.default_rng(seed)
    types = rng.integers(3, size=n)
    labels = np.where(types == 1, -1, rng.integers(-1, 3, n))
    order = matrix_order(rng.integers(n, size=(2, edges)), labels, types)
    keys = [(types[node], labels[node] < 0, labels[node]) for node in order]
    assert sorted(order) == list(range(n))
    assert keys == sorted(keys)
    runs = blocks(order, labels, types)
    assert len(runs.start) == len(set(keys))
    assert list(runs.label.repeat(runs.stop - runs.start)) == list(labels[order])
    assert list(runs.node_type.repeat(runs.stop - runs.start)) == list(types[order])


def test_a_type_without_classes_follows_the_nodes_that_it_links_to():
    films, actors = np.arange(20), 20 + np.random.default_rng(0).permutation(20)
    labels = np.append(films % 3, np.full(20, -1))
    row = matrix_order(np.stack([films, actors]), labels, np.arange(40) // 20).argsort()
    assert list(row[actors]) == list(row[films] + 20)
