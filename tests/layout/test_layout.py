import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from gatviz.layout.mesh import Mesh
from gatviz.layout.points import coordinates
from gatviz.layout.spacing import separate
from gatviz.layout.spring_layout import node_radius, spring_layout


def edges_of(graph):
    return np.array(nx.convert_node_labels_to_integers(graph).edges, int).reshape(-1, 2).T


def layout(graph):
    return spring_layout(edges_of(graph), len(graph))


def least_distance(xy):
    return KDTree(xy).query(xy, 2)[0][:, 1].min()


def assert_drawable(xy, n):
    radius = node_radius(n)
    assert (xy.shape, xy.dtype) == ((n, 2), np.float32)
    assert ((radius <= xy) & (xy <= 1 - radius)).all()
    assert least_distance(xy) >= 2 * radius


def neighbourhood_score(graph, xy):
    """Mean Jaccard index of each node's neighbours and its equally many nearest nodes."""
    graph, scores = nx.convert_node_labels_to_integers(graph), []
    nearest = KDTree(xy).query(xy, max(dict(graph.degree).values()) + 1)[1].tolist()
    for node, linked in graph.adjacency():
        if linked:
            near = set(nearest[node][: len(linked) + 1]) - {node}
            scores.append(len(near & set(linked)) / len(near | set(linked)))
    return np.mean(scores)


@given(n=st.integers(1, 60) | st.integers(61, 400), degree=st.floats(0, 6), seed=st.integers(0, 99))
def test_random_graphs_are_in_bounds_without_overlap(n, degree, seed):
    edge_index = np.random.default_rng(seed).integers(n, size=(2, int(n * degree / 2)))
    assert_drawable(spring_layout(edge_index, n), n)


@pytest.mark.parametrize(
    ("build", "arguments"),
    [
        (nx.empty_graph, [1]),
        (nx.empty_graph, [500]),
        (nx.path_graph, [2]),
        (nx.path_graph, [2000]),
        (nx.cycle_graph, [4]),
        (nx.complete_graph, [150]),
        (nx.star_graph, [2000]),
        (nx.balanced_tree, [3, 5]),
        (nx.barbell_graph, [40, 40]),
        (nx.caveman_graph, [300, 5]),
    ],
)
def test_awkward_graphs_are_in_bounds_without_overlap(build, arguments):
    graph = build(*arguments)
    assert_drawable(layout(graph), len(graph))


def test_direction_loops_repeats_and_edge_order_change_nothing():
    edge_index = edges_of(nx.karate_club_graph())
    untidy = np.hstack([edge_index[::-1, ::-1], edge_index[:, :9], [[3, 7], [3, 7]]])
    assert np.array_equal(spring_layout(untidy, 34), spring_layout(edge_index, 34))


@pytest.mark.parametrize(
    "graph",
    [
        nx.planted_partition_graph(4, 75, 0.08, 0.005, seed=0),
        nx.powerlaw_cluster_graph(300, 2, 0.5, seed=0),
    ],
    ids=["communities", "hubs"],
)
def test_neighbourhoods_are_kept_better_than_by_networkx(graph):
    theirs = np.array(list(nx.spring_layout(graph, seed=0).values()))
    assert neighbourhood_score(graph, layout(graph)) > neighbourhood_score(graph, theirs)


@pytest.mark.parametrize(("size", "inside", "across"), [(16, 0.4, 0.03), (700, 0.015, 0.001)])
def test_communities_lie_apart_and_fill_the_square(size, inside, across):
    xy = layout(nx.planted_partition_graph(3, size, inside, across, seed=0))
    _, nearest_centre = KDTree(xy.reshape(3, size, 2).mean(axis=1)).query(xy)
    assert np.mean(nearest_centre == np.arange(3).repeat(size)) > 0.9
    assert (np.ptp(xy, axis=0) > 0.85).all()


def test_a_grid_is_unfolded():
    z = (layout(nx.grid_2d_graph(40, 40)) @ [1, 1j]).reshape(40, 40)
    down, across = np.diff(z, axis=0)[:, :-1], np.diff(z, axis=1)[:-1]
    assert abs(np.sign((down / across).imag).mean()) > 0.99  # the cells face the same way


def test_a_giant_component_keeps_its_share_of_the_area():
    parts = [nx.grid_2d_graph(20, 20), *[nx.path_graph(2)] * 50, nx.empty_graph(100)]
    xy = layout(nx.disjoint_union_all(parts))
    assert np.ptp(xy[:400], axis=0).prod() > 0.45


def test_components_do_not_mingle():
    sizes = [20, 12, 12, 7, 7, 7, 4, 3]
    xy = layout(nx.disjoint_union_all(map(nx.wheel_graph, sizes)))
    for part in np.split(xy, np.cumsum(sizes)[:-1]):
        in_box = ((part.min(axis=0) <= xy) & (xy <= part.max(axis=0))).all(axis=1)
        assert in_box.sum() == len(part)


@pytest.mark.parametrize("copies", [1, 8])
def test_the_sides_of_a_complete_bipartite_graph_face_each_other(copies):
    xy = layout(nx.disjoint_union_all([nx.complete_bipartite_graph(6, 6)] * copies))
    for left, right in xy.reshape(copies, 2, 6, 2):
        assert left[:, 0].max() < right[:, 0].min()
        assert (np.diff([left[:, 1], right[:, 1]]) < 0).all()


def test_memory_is_linear_in_the_graph():
    n = 6_000
    edge_index = np.random.default_rng(0).integers(n, size=(2, 2 * n))
    tracemalloc.start()
    try:
        xy = spring_layout(edge_index, n)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2_000 * n  # one byte per pair would be 6,000 × n
    assert_drawable(xy, n)


def test_radius_shrinks_and_leaves_room_to_part_any_nodes():
    n = np.arange(1, 20_000)
    radius = np.array([node_radius(k) for k in n])
    assert (np.diff(radius) <= 0).all()
    assert (4 * n * (2.02 * radius) ** 2 <= (1 - 2.5 * radius) ** 2).all()
    assert node_radius(48) == pytest.approx(0.026, abs=0.001)


@pytest.mark.parametrize("n", [2, 150, 600])
def test_points_piled_in_a_corner_are_separated(n):
    distance = 0.5 / n**0.5
    xy = coordinates(separate(np.full(n, 0.5 + 0.5j), distance, 0.5))
    assert least_distance(xy) >= distance
    assert abs(xy).max() <= 0.5


def test_the_mesh_matches_the_sum_over_pairs():
    def force(gap):
        return gap / (1 + abs(gap) ** 2)

    z = np.random.default_rng(0).uniform(-5, 5, (200, 2)) @ [1, 1j]
    exact = force(z[:, None] - z).sum(axis=1)
    np.testing.assert_allclose(Mesh(5, 0.1, force).field(z), exact, atol=0.1)


@pytest.mark.parametrize(("name", "least_score"), [("wisconsin", 0.35), ("minesweeper", 0.9)])
def test_real_graphs_keep_their_neighbourhoods(data_folder, name, least_score):
    with np.load(data_folder / "heterophilous" / f"{name}.npz") as data:
        graph = nx.Graph(data["edges"].tolist())
    xy = layout(graph)
    assert_drawable(xy, len(graph))
    assert neighbourhood_score(graph, xy) > least_score
