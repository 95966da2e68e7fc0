import hashlib
import os
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from graph_files import arrows, npz

from gatviz.core.errors import InputError
from gatviz.data import downloads
from gatviz.data.datasets import load_dataset
from gatviz.data.load import load

MASKS = {f"{part}_masks": [[k == 0, k == 1]] for k, part in enumerate(["train", "val", "test"])}
CONTENT = npz(node_features=np.eye(2), node_labels=[0, 1], edges=[[0, 1]], **MASKS)
DIGEST = hashlib.sha256(CONTENT).hexdigest()


@pytest.mark.parametrize(
    ("name", "edges", "features", "sizes", "split"),
    [
        ("cora", 5278, 1433, [351, 217, 418, 818, 426, 298, 180], [140, 500, 1000]),
        ("citeseer", 4552, 3703, [264, 590, 668, 701, 596, 508], [120, 500, 1000]),
        ("wisconsin", 450, 1703, [10, 70, 118, 32, 21], [120, 80, 51]),
        ("minesweeper", 39402, 7, [8000, 2000], [5000, 2500, 2500]),
    ],
)
def test_right_answers(data_folder, name, edges, features, sizes, split):
    graph = load_dataset(name)
    assert (graph.edge_count, graph.directed, graph.x.shape[1]) == (edges, False, features)
    assert np.bincount(graph.y).tolist() == sizes
    assert [graph.train_mask.sum(), graph.val_mask.sum(), graph.test_mask.sum()] == split


@pytest.mark.parametrize("name", ["cora", "citeseer"])
@pytest.mark.torch
def test_planetoid_agrees_with_pyg(data_folder, name):
    graph = load_dataset(name)  # first, since PyG unpickles without checking a hash
    pyg = pytest.importorskip("torch_geometric.io")
    with warnings.catch_warnings(action="ignore"):
        data = pyg.read_planetoid_data(str(data_folder / "planetoid"), name)
    assert (graph.x.format, graph.x.dtype) == ("csr", np.float32)
    assert np.array_equal(graph.x.toarray(), data.x.numpy())
    assert sorted(graph.edge_index.T.tolist()) == sorted(data.edge_index.T.tolist())
    for field in ("y", "train_mask", "val_mask", "test_mask"):
        assert np.array_equal(getattr(graph, field), data[field].numpy())


def test_a_benchmark_file_opens_like_any_npz(data_folder):
    graph, known = (
        load(data_folder / "heterophilous/wisconsin.npz"),
        load_dataset("wisconsin"),
    )
    assert arrows(graph) == arrows(known)
    assert np.array_equal(graph.test_mask, known.test_mask)


def test_any_of_the_ten_splits_can_be_chosen(data_folder):
    with np.load(data_folder / "heterophilous/wisconsin.npz") as arrays:
        assert np.array_equal(load("wisconsin", split=3).test_mask, arrays["test_masks"][3])


def test_minesweeper_s_edges_join_the_cells_that_touch(data_folder):
    graph = load("minesweeper")
    source, target = graph.positions[graph.edge_index]
    assert (np.abs(source - target).max(axis=1) == 1).all()


class Origin(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault
        self.server.requests += 1
        self.send_response(404 if fault == "absent" else 200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        faulty = {"corrupt": CONTENT[::-1], "cut": CONTENT[:100], "stalled": CONTENT[:100]}
        self.wfile.write(faulty.get(fault, CONTENT))
        if fault == "stalled":
            self.server.halfway.set()
            with suppress(ConnectionError):
                self.rfile.read()  # until the client goes away

    def log_message(self, *args):
        pass


@pytest.fixture
def origin(monkeypatch, tmp_path):
    """A loopback server in place of every origin, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Origin) as server:
        server.fault, server.requests, server.halfway = None, 0, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(downloads, "ORIGINS", dict.fromkeys(downloads.ORIGINS, server.url))
        monkeypatch.setitem(downloads.SHA256, "heterophilous/wisconsin.npz", DIGEST)
        monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path)
        monkeypatch.delenv("GATVIZ_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_download_once_and_again_if_the_cache_is_damaged(origin, tmp_path, capsys):
    lines = []
    assert load_dataset("wisconsin", lines.append).n == load_dataset("wisconsin").n == 2
    assert (lines, origin.requests) == (["Downloading wisconsin.npz (1 of 1)"], 1)
    (tmp_path / "heterophilous/wisconsin.npz").write_bytes(b"damaged")
    assert load_dataset("wisconsin").n == 2
    assert tuple(capsys.readouterr()) == ("", lines[0] + "\n")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "cut"), ("corrupt", "SHA-256"), ("absent", "404"), ("stalled", "cut")],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(
    origin, tmp_path, monkeypatch, fault, cause
):
    origin.fault = fault
    if fault == "stalled":
        monkeypatch.setattr(downloads, "TIMEOUT", 0.1)
    with pytest.raises(InputError, match=rf"{cause}.*put wisconsin\.npz from .* into") as caught:
        load_dataset("wisconsin")
    assert str(tmp_path / "heterophilous") in str(caught.value)
    assert not list((tmp_path / "heterophilous").iterdir())


def test_a_killed_download_leaves_no_cache_entry(origin, tmp_path):
    origin.fault = "stalled"
    script = f"""
from pathlib import Path
from gatviz.data import datasets, downloads
downloads.ORIGINS = dict.fromkeys(downloads.ORIGINS, {origin.url!r})
downloads.cache_folder = lambda: Path({str(tmp_path)!r})
datasets.load_dataset("wisconsin")
"""
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ) as child:
        started = origin.halfway.wait(60)
        child.kill()
    assert started
    assert not (tmp_path / "heterophilous/wisconsin.npz").exists()
    origin.fault = None
    assert load_dataset("wisconsin").n == 2


def test_gatviz_data_is_checked_and_never_written(origin, tmp_path, monkeypatch):
    folder = tmp_path / "given"
    monkeypatch.setenv("GATVIZ_DATA", str(folder))
    with pytest.raises(InputError, match=r"missing: put ind\.cora\.allx, ind\.cora\.ally"):
        load_dataset("cora")
    assert not folder.exists()
    (folder / "planetoid").mkdir(parents=True)
    (folder / "planetoid/ind.cora.allx").write_bytes(b"K\x01.")
    with pytest.raises(InputError, match="fails its SHA-256"):
        load_dataset("cora")
    assert (origin.requests, len(list(folder.rglob("ind.*")))) == (0, 1)
