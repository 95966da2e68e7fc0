"""What a network file may tell about its training graph, and which nodes it calls unseen."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gatviz
from gatviz.core import batches
from gatviz.core.scaling import Scaling
from gatviz.core.split import split_of

# gatviz 0.1.0 wrote this file, for a made-up graph, and gave these answers.
VERSION_1 = Path(__file__).parent / "fixtures" / "version_1.gat"
with np.load(VERSION_1.with_name("version_1_answers.npz")) as archive:
    OLD = dict(archive)

rng = np.random.default_rng(0)
EDGES, Y, CITY = rng.integers(0, 200, (2, 600)), np.arange(200) % 2, rng.integers(0, 4, 200)
IDS = [f"person-{k}" for k in range(200)]
EVERYONE = np.ones(200, bool)


def people(x=None, y=Y, ids=IDS, edges=EDGES, **more):
    return gatviz.Graph(edges, np.eye(4)[CITY] if x is None else x, y, node_ids=ids, **more)


def reopened(network, folder):
    network.save(folder / "network")
    return gatviz.load_network(folder / "network")


def old_graph(ids=OLD["node_ids"]):
    return gatviz.Graph(OLD["edge_index"], OLD["x"], OLD["y"], node_ids=ids)


def test_apart_from_the_weights_a_file_is_the_same_whatever_one_node_holds(tmp_path):
    """The changed node has the median salary, the only bonus and a category of its own."""

    def contents(salary, bonus, rare, ids):
        x = np.zeros((200, 20))
        x[:, 0], x[:, 1:5] = np.linspace(30_000, 70_000, 200), np.eye(4)[CITY]
        x[100, [0, 5, 6]] = salary, bonus, 1
        names = ["salary", *(f"city={c}" for c in "abcd"), "bonus", rare, *"ABCDEFGHIJKLM"]
        for k, columns in enumerate((7, 20)):  # a dense table, and a mostly empty one
            graph = people(x[:, :columns], ids=ids, feature_names=names[:columns])
            gatviz.train(graph, epochs=2).save(tmp_path / "network")
            with np.load(tmp_path / "network") as file:
                yield from ((k, name, file[name].tolist()) for name in file if "layer" not in name)

    one = list(contents(50_001, 777, "illness=gout", IDS))
    assert one == list(contents(50_077, 91_000, "illness=mumps", IDS[::-1]))
    assert len(one) == 2 * 5


@given(st.integers(0, 999), st.integers(1, 40), st.booleans())
def test_scales_and_offsets_are_coarse(seed, n, mostly_empty):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(5, 3, (n, 6)) * (rng.random((n, 6)) < (0.15 if mostly_empty else 1))
    scaling = Scaling.fit(sparse.csr_array(x) if mostly_empty else x)
    assert (np.frexp(scaling.scale)[0] == 0.5).all()
    assert (scaling.offset % 0.5 == 0).all()


def test_names_that_give_a_node_away_are_withheld_and_matched_by_place(tmp_path):
    x = np.column_stack([np.eye(4)[CITY], np.arange(200) == 7, np.arange(200) < 50])
    names = [*(f"city={c}" for c in "abcd"), "city=Tinyville", "boss=person-3"]
    graph = people(x, feature_names=names)
    network = gatviz.train(graph, epochs=3)
    loaded = reopened(network, tmp_path)
    for secret in (b"Tinyville", b"person-"):
        assert secret not in (tmp_path / "network").read_bytes()
    np.testing.assert_array_equal(gatviz.trace(graph, loaded).logits, network.run(graph).logits)

    moved = gatviz.trace(people(x[:, ::-1], feature_names=names[::-1]), loaded)
    without = people(x * [1, 1, 1, 1, 0, 0], feature_names=names)
    np.testing.assert_allclose(moved.logits, network.run(without).logits, atol=1e-6)
    assert "does not know, so unused: 2" in repr(moved.graph)


@pytest.fixture(params=["in memory", "from a file"])
def network(request, tmp_path):
    network = gatviz.train(people(), epochs=1)
    return network if request.param == "in memory" else reopened(network, tmp_path)


def test_a_renamed_copy_has_the_same_unseen_nodes(network):
    test = split_of(people()).test
    assert test.sum() == 40
    for copy in (people(), people(ids=None), people(ids=IDS[::-1], edges=EDGES[:, ::-1])):
        np.testing.assert_array_equal(network.unseen(copy), test)


def test_no_node_of_another_graph_is_unseen_without_a_test_split(network):
    order = np.random.default_rng(1).permutation(200)
    shuffled = {"x": np.eye(4)[CITY][order], "y": Y[order], "edges": order.argsort()[EDGES]}
    for other in (people(**shuffled, ids=None), people(edges=EDGES[:, 9:]), people(y=1 - Y)):
        assert not network.unseen(other).any()


def reordered(order, edges=EDGES):
    x, edges = np.eye(4)[CITY][order], order.argsort()[edges]
    return people(x, Y[order], None, edges, test_mask=EVERYONE)


def test_a_reordered_copys_test_split_loses_the_nodes_that_training_used(network):
    order, test = np.random.default_rng(1).permutation(200), split_of(people()).test
    unseen = network.unseen(reordered(order))
    assert not (unseen & ~test[order]).any()
    assert unseen.sum() >= 38  # of 40: a node that looks like a used one is lost too
    assert network.unseen(reordered(order, EDGES[:, 9:])).all()  # another graph


def test_nodes_that_a_reordering_could_swap_are_never_unseen():
    ring = np.stack([np.arange(200), np.roll(np.arange(200), 1)])
    network = gatviz.train(people(edges=ring), epochs=1)
    assert not network.unseen(reordered(np.random.default_rng(1).permutation(200), ring)).any()


def test_the_shape_digest_of_saved_files_stays_the_same():
    assert gatviz.train(old_graph(), epochs=1).seen.shape.startswith("9bc62b93468a")


def test_version_2_with_no_shape_digest_gives_its_answers_but_none_on_a_reordered_copy(tmp_path):
    first = gatviz.load_network(VERSION_1.with_name("version_2.gat"))
    edges, everyone = 29 - OLD["edge_index"], np.ones(30, bool)
    backwards = gatviz.Graph(edges, OLD["x"][::-1], OLD["y"][::-1], test_mask=everyone)
    with np.load(VERSION_1.with_name("version_2_answers.npz")) as answers:
        for network in (first, reopened(first, tmp_path)):
            logits = gatviz.trace(old_graph(), network).logits
            np.testing.assert_allclose(logits, answers["logits"], atol=1e-6)
            np.testing.assert_array_equal(network.unseen(old_graph()), answers["unseen"])
            assert not network.unseen(backwards).any()


def test_a_test_split_loses_the_nodes_that_training_used(network):
    for y in (Y, np.where(CITY == 0, -1, Y)):
        unseen = network.unseen(people(y=y, ids=None, test_mask=EVERYONE))
        np.testing.assert_array_equal(unseen, split_of(people()).test)


def test_until_it_is_saved_a_network_also_knows_its_nodes_by_id():
    changed = people(edges=EDGES[:, 9:], ids=IDS[::-1], test_mask=EVERYONE)
    unseen = gatviz.train(people(), epochs=1).unseen(changed)
    np.testing.assert_array_equal(unseen, split_of(people()).test[::-1])
    numbered = people(edges=EDGES[:, 9:], ids=None, test_mask=EVERYONE)
    assert gatviz.train(people(ids=None), epochs=1).unseen(numbered).all()


def test_one_graph_of_a_batch_keeps_its_unseen_nodes():
    batch = np.arange(200) // 100
    whole = people(edges=EDGES[:, batch[EDGES[0]] == batch[EDGES[1]]], ids=None, batch=batch)
    unseen = gatviz.train(whole, epochs=1).unseen(batches.member(whole, 1))
    np.testing.assert_array_equal(unseen, split_of(whole).test[100:])


def test_version_1_gives_the_answers_that_it_gave():
    network = gatviz.load_network(VERSION_1)
    np.testing.assert_allclose(gatviz.trace(old_graph(), network).logits, OLD["logits"], atol=1e-6)
    for graph in (old_graph(), old_graph(ids=None)):
        np.testing.assert_array_equal(network.unseen(graph), OLD["unseen"])
    assert not network.unseen(gatviz.Graph([], OLD["x"] + 1, OLD["y"])).any()


@pytest.mark.parametrize("towards", [-np.inf, np.inf])
def test_version_1_knows_its_nodes_where_numpy_rounds_another_way(towards):
    network, graph = gatviz.load_network(VERSION_1), old_graph(ids=None)
    used, is_complete = network.seen.recognise(graph, np.nextafter(network.inputs(graph), towards))
    assert is_complete
    np.testing.assert_array_equal(~used, OLD["unseen"])


def test_version_1_never_scores_an_edited_node_whose_old_features_another_nearly_has():
    network, graph = gatviz.load_network(VERSION_1), old_graph()
    x, used, other = network.inputs(graph).copy(), OLD["unseen"].argmin(), OLD["unseen"].argmax()
    x[other] = np.nextafter(x[used], np.inf)
    x[used] += 1
    assert network.seen.recognise(graph, x).used[used]


def test_saving_version_1_again_drops_its_ids_and_fingerprints(tmp_path):
    network = reopened(gatviz.load_network(VERSION_1), tmp_path)
    np.testing.assert_allclose(network.run(old_graph()).logits, OLD["logits"], atol=1e-6)
    assert not network.unseen(old_graph()).any()
    with np.load(VERSION_1) as before, np.load(tmp_path / "network") as after:
        secrets = [b"person-", *(value.tobytes() for value in before["fingerprints"])]
        assert json.loads(after["header"].tobytes())["version"] == 2
    assert all(secret in VERSION_1.read_bytes() for secret in secrets)
    assert not any(secret in (tmp_path / "network").read_bytes() for secret in secrets)


def test_saving_version_1_again_withholds_a_feature_that_names_a_node(tmp_path):
    with np.load(VERSION_1) as old:
        header = json.loads(old["header"].tobytes())
        header["feature_names"] = ["age", f"boss={header['seen'][0]}"]
        text = np.frombuffer(json.dumps(header).encode(), np.uint8)
        np.savez(tmp_path / "old.npz", **dict(old, header=text))
    assert reopened(gatviz.load_network(tmp_path / "old.npz"), tmp_path).feature_names == (
        "age",
        "",
    )
