import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import random_graph

import gatviz
from gatviz.core.scorers import SCORERS

GRAPH = random_graph(n=30, node_ids=[f"名{k}" for k in range(30)], class_names=["x", "y", "z"])


@pytest.fixture
def saved(tmp_path):
    gatviz.train(GRAPH, epochs=2, heads=2, skip=True).save(tmp_path / "network.gat")
    return tmp_path / "network.gat"


@pytest.mark.parametrize("kind", SCORERS)
@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize("skip", [False, True])
def test_a_saved_network_gives_the_same_trace(tmp_path, kind, layers, skip):
    network = gatviz.train(GRAPH, kind, layers, epochs=3, skip=skip)
    network.save(tmp_path / "n")
    loaded = gatviz.load_network(tmp_path / "n")
    assert gatviz.trace(GRAPH, tmp_path / "n").to_frame().equals(network.run(GRAPH).to_frame())
    np.testing.assert_array_equal(loaded.run(GRAPH).logits, network.run(GRAPH).logits)
    np.testing.assert_array_equal(loaded.unseen(GRAPH), network.unseen(GRAPH))


def write_version_1(path, version=1):
    """The format as docs/networks.md gives it, written without the product's help."""
    header = {"format": "gatviz network", "version": version, "kinds": ["uniform"]}
    header |= {"classifier": False, "scaling": "nothing", "seen": ["0"]}
    header |= {"class_names": [], "feature_names": []}
    np.savez(
        path,
        header=np.frombuffer(json.dumps(header).encode(), np.uint8),
        scale=[2.0],
        offset=[1.0],
        fingerprints=np.zeros(0, "u8"),
        layer0_W=np.array([[[[3, -1]]]], "f4"),
        layer0_a=np.zeros((1, 0, 2), "f4"),
        layer0_bias=np.array([[0.5, 0]], "f4"),
    )


def test_version_1_keeps_opening(tmp_path):
    write_version_1(tmp_path / "v1.npz")
    trace = gatviz.trace(gatviz.Graph([[0], [1]], [4, 8]), tmp_path / "v1.npz")
    np.testing.assert_allclose(trace.logits, [[3.5, -1], [6.5, -2]])


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    write_version_1(tmp_path / "v3.npz", version=3)
    with pytest.raises(gatviz.InputError, match="newer gatviz"):
        gatviz.load_network(tmp_path / "v3.npz")


def test_pickles_and_compressed_entries_are_refused(tmp_path):
    np.savez(tmp_path / "pickle.npz", header=np.array([{"a": 1}], object))
    with zipfile.ZipFile(tmp_path / "packed.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(10**7))
    for name in ("pickle.npz", "packed.npz"):
        with pytest.raises(gatviz.InputError, match="not a gatviz network file"):
            gatviz.load_network(tmp_path / name)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 0.999), st.booleans())
def test_a_damaged_file_loads_whole_or_not_at_all(saved, where, cut):
    content = bytearray(saved.read_bytes())
    at = int(where * len(content))
    content[at:] = b"" if cut else bytes([content[at] ^ 0x55]) + content[at + 1 :]
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content)
    try:
        logits = gatviz.trace(GRAPH, damaged).logits
    except gatviz.InputError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(logits, gatviz.trace(GRAPH, saved).logits)


def test_a_save_that_is_killed_halfway_leaves_the_old_file(saved):
    before = saved.read_bytes()
    script = (
        "import os, sys, gatviz; network = gatviz.train('plain', epochs=0)\n"
        "os.fsync = lambda _: os._exit(9); network.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert saved.read_bytes() == before


def test_saving_over_a_private_file_keeps_it_private(saved):
    saved.chmod(0o600)
    gatviz.load_network(saved).save(saved)
    assert saved.stat().st_mode & 0o777 == 0o600
    assert [path.name for path in saved.parent.iterdir()] == [saved.name]


def test_a_network_opens_whatever_its_file_is_called(saved):
    renamed = saved.rename(saved.with_name("network.txt"))
    unlabelled = gatviz.load(random_graph(), label=False)
    assert gatviz.trace(unlabelled, renamed).logits.shape == (12, 3)
