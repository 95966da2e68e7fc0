"""Built-in datasets' networks and layouts after a restart."""

import asyncio
import dataclasses

import numpy as np
import pytest
from samples import block_graph
from sessions import Client

from gatviz.core.adam import Adam
from gatviz.hosts.server import remote
from gatviz.state import cache, library
from gatviz.state.state import State


@pytest.fixture
def restart(tmp_path, monkeypatch):
    """Gives a state as a new process would, on a small stand-in for Cora. Counts its epochs."""
    monkeypatch.setenv("GATVIZ_CACHE", str(tmp_path / "cache"))
    step = Adam.step
    monkeypatch.setattr(Adam, "step", lambda *a: restart.epochs.append(1) or step(*a))

    def restart(nodes=40, patience=5):
        restart.epochs = []
        monkeypatch.setattr(library, "_real", {})
        monkeypatch.setattr(library, "built_in", lambda *_: block_graph(nodes))
        state = State.showing("cora")
        runs = state.source().runs
        runs.recipe = dataclasses.replace(runs.recipe, patience=patience)
        return state

    restart.epochs = []
    return restart


def test_a_restart_trains_and_lays_out_nothing_and_shows_the_same(restart, monkeypatch):
    async def shown(state):
        client = Client(state)
        await client.ask(("hello", None), ("set", {"panel": "train"}))
        client.session.close()
        return client.session.updates.snapshot, state.runs()["shown"].history

    monkeypatch.setattr("gatviz.hosts.server.scheduler.Scheduler._ahead", lambda _: None)
    before, curves = asyncio.run(shown(restart()))
    assert restart.epochs
    monkeypatch.setattr(remote, "layout", None)
    after, same_curves = asyncio.run(shown(restart()))
    assert (restart.epochs, same_curves) == ([], curves)
    for (_, ours), (_, theirs) in zip(after.baselines, before.baselines, strict=True):
        np.testing.assert_array_equal(ours.layers[0].W, theirs.layers[0].W)
    np.testing.assert_array_equal(after.trace.logits, before.trace.logits)
    np.testing.assert_array_equal(after.held_out, before.held_out)
    np.testing.assert_array_equal(after.arrangement.positions, before.arrangement.positions)


@pytest.mark.parametrize("change", ["dataset", "recipe", "code", "a byte", "truncated"])
def test_a_stale_or_damaged_file_is_replaced(change, restart, tmp_path, monkeypatch):
    restart().snapshot()
    if change == "code":
        monkeypatch.setattr(cache, "code_version", lambda: "newer")
    for path in (tmp_path / "cache").iterdir():
        content = bytearray(path.read_bytes())
        content[content.index(b"scores.npy") + 200] ^= change == "a byte"
        path.write_bytes(content[:500] if change == "truncated" else content)
    changed = {"dataset": {"nodes": 41}, "recipe": {"patience": 6}}.get(change, {})
    for trains in (True, False):
        restart(**changed).runs()["shown"].advance()
        assert bool(restart.epochs) == trains


def test_live_training_starts_afresh(restart):
    restart().snapshot()
    live = restart().start_live()
    live.advance(0)
    assert (len(live.history), live.done) == (1, False)


@pytest.mark.parametrize("why", ["unwritable", "in the data folder", "a user's graph"])
def test_nothing_is_written(why, restart, tmp_path, monkeypatch):
    if why == "unwritable":
        (tmp_path / "cache").write_text("a file where the folder should be")
    elif why == "in the data folder":
        monkeypatch.setenv("GATVIZ_DATA", str(tmp_path))
    state = State.showing(block_graph(40)) if why == "a user's graph" else restart()
    assert state.accuracy is not None
    assert list(tmp_path.rglob("*.npz")) == []
