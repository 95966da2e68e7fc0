"""A session with no server and no browser."""

import asyncio
import gc
import io
import sys
import threading
import time
import weakref
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from samples import block_graph
from scipy import sparse
from sessions import Client, until, upload

import gatviz
from gatviz.core.noise import Noisy
from gatviz.data import limits
from gatviz.hosts.server import drafts
from gatviz.hosts.server.requests import receive
from gatviz.hosts.server.updates import Updates
from gatviz.layout.arrangement import Arrangement
from gatviz.models.csv_export import predictions_csv
from gatviz.state import library
from gatviz.state.settings import SLIDERS
from gatviz.state.state import PANELS, UPLOAD, State

EDGES = b"source,target\na,b\nb,c\n"


def test_only_what_changed_is_sent():
    async def scenario():
        client = Client()
        assert {"scene", "frame"} <= (await client.ask(("hello", None))).keys()
        assert {"scene", "frame"} & (await client.ask(("set", {"noise": 1}))).keys() == {"frame"}
        assert not {"scene", "frame"} & (await client.ask(("set", {"focus": 1}))).keys()

    asyncio.run(scenario())


@pytest.mark.parametrize("nodes", [40, 1500, 5000])
def test_after_any_drags_the_browser_holds_what_a_new_visitor_would_get(nodes):
    graph = block_graph(nodes)
    state = State.showing(graph, gatviz.train(graph, epochs=2, heads=2))
    state.source().arranged[False] = Arrangement(
        np.random.default_rng(0).random((nodes, 2)), np.arange(nodes)
    )
    steps = [{"noise": 1.0}, {"temperature": 0.2}, {"temperature": 1.0, "noise": 0.0}]
    steps += [{"focus": 3, "noise": 0.4}, {"temperature": 3.0}, {"panel": "whatif"}, {"noise": 1.5}]

    def held(messages):
        parts = {name: part for message in messages for name, part in message.items()}
        return parts | {"slots": {k: v for m in messages for k, v in m.get("slots", {}).items()}}

    async def scenario():
        client, messages = Client(state), []
        await client.ask(("hello", None))
        for step in steps:
            messages += client.messages
            await client.ask(("set", step), until=lambda message: True)
        await until(lambda: not client.messages[-1]["unfinished"])
        newcomer = Client(state.copy())
        await newcomer.ask(("hello", None))
        assert held(messages + client.messages) == held(newcomer.messages) | {
            "unasked": mock.ANY,
            "answered": mock.ANY,
        }

    asyncio.run(scenario())


@pytest.mark.parametrize("slider", SLIDERS)
def test_a_slider_move_runs_through_few_files_and_none_of_the_slow_work(slider):
    async def scenario():
        client = Client(State.showing("plain"))
        client.session.is_watched = lambda: False  # so that nothing trains in the background
        client.session.state.snapshot()
        await client.ask(("hello", None))
        await client.ask(("set", {slider: 0.2}))  # the first move also fills some caches
        sys.setprofile(lambda frame, *_: files.add(Path(frame.f_code.co_filename)))
        try:
            assert "frame" in await client.ask(("set", {slider: 0.3}))
        finally:
            sys.setprofile(None)

    files = set()
    asyncio.run(scenario())
    package = Path(gatviz.__file__).parent
    ours = {file.name for file in files if file.is_relative_to(package) and file.suffix == ".py"}
    assert "layer.py" in ours and len(ours) <= 31
    assert not ours & {"library.py", "links.py", "runs.py", "scheduler.py", "uploads.py"}


def test_a_click_on_a_dataset_sends_its_probabilities_and_no_weights():
    async def scenario():
        graph = block_graph(1500)
        client = Client(State.showing(graph, gatviz.train(graph, epochs=1)))
        await client.ask(("hello", None))
        reply = await client.ask(("set", {"focus": 9}))
        assert reply["outputs"]["node"] == 9
        assert not {"scene", "frame"} & reply.keys()

    asyncio.run(scenario())


@pytest.mark.parametrize("then", [[("upload", {"stop": True})], upload("e.csv", EDGES)])
def test_a_read_that_is_stopped_or_replaced_holds_nothing_up(then, monkeypatch):
    read, is_over = drafts.read, threading.Event()
    monkeypatch.setattr(
        drafts,
        "read",
        lambda files, how: (b"slow" in files["e.csv"] and is_over.wait(), read(files, how))[1],
    )

    async def scenario():
        client = Client()
        await client.ask(*upload("e.csv", EDGES + b"slow,a\n"), until=lambda m: m["reading"])
        try:
            assert not (await client.ask(*then))["reading"]
        finally:
            is_over.set()
        shown = client.session.state.experiments.get(UPLOAD)
        assert (shown and shown.graph.n) == (3 if len(then) > 1 else None)

    asyncio.run(scenario())


def test_a_read_that_ends_just_after_it_is_stopped_changes_nothing():
    async def scenario():
        client = Client()
        await client.ask(*upload("e.csv", EDGES), until=lambda message: message["reading"])
        await client.ask(("upload", {"stop": True}))
        assert client.session.state.graph == "communities"

    read = drafts.read
    with mock.patch.object(drafts, "read", lambda *how: (time.sleep(0.1), read(*how))[1]):
        asyncio.run(scenario())


def test_a_drag_catches_up_with_training_in_another_view_of_the_state():
    async def scenario():
        state = State()
        one, other = Client(state), Client(state)
        await other.ask(("hello", None))
        await one.ask(("train", "reset"))
        assert (await other.ask(("set", {"temperature": 0.5})))["controls"]["live"]

    asyncio.run(scenario())


def test_a_network_that_somebody_else_finishes_is_drawn():
    async def scenario():
        client = Client(State.showing(block_graph(40)))
        runs = client.session.state.runs()
        for name, run in runs.items():
            run.advance(0 if name == "shown" else float("inf"))
        client.session.is_watched = lambda: bool(runs["shown"].advance())  # just after the paint
        await client.ask(("hello", None))
        assert client.session.updates.snapshot.trained is runs["shown"].network

    asyncio.run(scenario())


def test_an_upload_is_freed_when_its_visitor_leaves(tmp_path, monkeypatch):
    async def scenario():
        client = Client()
        await client.ask(*upload("../escape.csv", EDGES))
        graph = weakref.ref(client.session.state.experiments[UPLOAD].graph)
        assert graph().node_ids == ["a", "b", "c"]
        client.session.close()
        return client.session.state, graph

    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    state, graph = asyncio.run(scenario())
    gc.collect()
    assert (state.graph, graph()) == ("communities", None)
    assert [path.name for path in tmp_path.rglob("*")] == ["cwd"]


def test_an_upload_step_that_arrives_during_a_paint_gets_its_own_answer():
    async def scenario():
        client, paint = Client(), Updates.next
        await client.ask(("hello", None))

        async def interrupted(*arguments):
            client.session.updates.next = lambda *more: paint(client.session.updates, *more)
            receive(client.session, {"id": 2, "actions": upload("e.csv", EDGES)[:1]})
            return await client.session.updates.next(*arguments)

        client.session.updates.next = interrupted
        await client.ask(("set", {"focus": 1}))
        assert [m["uploading"] for m in client.messages if 2 in m["answered"]] == [True]

    asyncio.run(scenario())


def test_the_newest_choice_wins_over_an_upload_that_is_being_read():
    async def scenario():
        client = Client()
        state = client.session.state
        again, directed = upload("e.csv", EDGES), {"change": {"what": "directed", "value": True}}
        await client.ask(*upload("e.csv", b"nonsense"), until=lambda message: message["reading"])
        assert "notice" not in await client.ask(*again, ("upload", directed))
        assert state.source().graph.directed
        await client.ask(*upload("f.csv", EDGES), until=lambda message: message["reading"])
        reply = await client.ask(("set", {"graph": "lookup"}))
        assert (state.graph, state.experiments[UPLOAD].graph.directed) == ("lookup", False)
        assert "in the list of graphs" in reply["notice"]

    def slowly(files, choices):
        time.sleep(0.3)
        return read(files, choices)

    read = drafts.read
    with mock.patch.object(drafts, "read", slowly):
        asyncio.run(scenario())


def test_nothing_waits_on_the_event_loop_for_a_graph_that_is_loading(monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(library, "_real", {})
    monkeypatch.setattr(library, "built_in", lambda *_: arrived.wait(5) and block_graph(40))

    async def scenario():
        client = Client()
        await client.ask(("hello", None))
        await client.ask(("set", {"graph": "cora"}), until=lambda message: message["status"])
        for request in (("train", "play"), ("download", "attention")):
            reply = await client.ask(request, ("set", {"focus": 5}), until=lambda message: True)
            assert "still loading" in reply["notice"]
        arrived.set()
        await client.ask(("hello", None))
        assert (client.session.updates.snapshot.graph.n, client.session.state.focus) == (40, None)

    asyncio.run(scenario())


def test_a_download_is_of_the_finished_network_or_says_that_it_is_not():
    async def scenario():
        client = Client(State.showing(block_graph(150)))
        await client.ask(("hello", None), until=lambda message: "Training" in message["status"])
        _, content = await client.download("predictions")
        snapshot, text = client.session.state.snapshot(), io.StringIO(newline="")
        predictions_csv(snapshot.trace, snapshot.held_out, text)
        assert content == text.getvalue().encode("utf-8-sig")

        await client.ask(("train", "step"))
        reply = await client.ask(("download", "predictions"))
        assert reply["download"]["name"] == "gatviz-predictions-epoch-1.csv"
        assert "holds the trained network" in (await client.ask(("download", "page")))["notice"]

    asyncio.run(scenario())


def test_the_server_counts_the_bytes_itself(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)

    async def scenario():
        client = Client()
        assert "too many bytes" in (await client.ask(*upload("e.csv", EDGES, size=5)))["notice"]
        assert client.session.state.graph == "communities"

    asyncio.run(scenario())


def test_edits_and_a_live_run_outlast_what_they_can_and_the_rest_is_said():
    async def scenario():
        client = Client()
        session = client.session
        await client.ask(("hello", None))
        await client.ask(("edit", ["mute", 0, 3]), ("edit", ["cut", 22, 16]), ("train", "step"))
        assert "notice" not in await client.ask(("set", {"mixing": 0.2}))
        assert (len(session.updates.snapshot.active), session.state.live is None) == (2, False)
        assert "Rewired" in session.updates.sent["readouts"]

        notice = (await client.ask(("set", {"heads": 2, "kind": "gatv2"})))["notice"]
        assert "ended your live run" in notice
        assert "no head 4 in layer 1" in notice
        assert session.updates.snapshot.active == (("cut", 22, 16),)
        assert "mute" not in session.updates.sent["controls"]["link"]
        assert (await client.ask(("set", {"heads": 4})))["notice"] == ""
        assert len(session.updates.snapshot.active) == 2

    asyncio.run(scenario())


def test_find_puts_exact_matches_first_and_ignores_accents():
    base = block_graph(8)
    names = ["Zoë Lang", "Annette", "Łódź", "ANN", "Joanna", "a", "b", "c"]

    async def found(client, text):
        await client.ask(("find", text))
        return names[client.session.state.focus]

    async def scenario():
        client = Client(State.showing(gatviz.Graph(base.edge_index, base.x, names=names)))
        await client.ask(("hello", None))
        texts = ["zoe", "ann", "ann", "ann", "ann", "lodz", "7"]
        expected = ["Zoë Lang", "ANN", "Annette", "Joanna", "ANN", "Łódź", "c"]
        assert [await found(client, text) for text in texts] == expected

    asyncio.run(scenario())


def test_held_out_mistakes_come_first():
    async def scenario():
        graph = block_graph(200)
        client = Client(State.showing(graph, gatviz.train(graph, epochs=1)))
        await client.ask(("hello", None))
        shown, visited = client.session.updates.snapshot, []
        wrong = shown.trace.predicted != graph.y
        for _ in range((wrong & shown.held_out).sum() + 1):
            await client.ask(("mistake", 1))
            visited.append(client.session.state.focus)
        assert visited[:-1] == (wrong & shown.held_out).nonzero()[0].tolist()
        assert visited[-1] == (wrong & ~shown.held_out).argmax()

    asyncio.run(scenario())


@pytest.mark.lengthy
def test_noise_costs_a_visitor_no_copy_of_the_features_in_any_panel():
    async def scenario():
        base, words = block_graph(90), sparse.random_array((90, 900), density=0.02, rng=0)
        client = Client(State.showing(gatviz.Graph(base.edge_index, words, base.y)))
        await client.ask(("hello", None), ("set", {"noise": 0.5, "focus": 3}))
        await client.ask(("edit", ["mute", 0, 1]))
        for panel in PANELS:
            assert "notice" not in await client.ask(("set", {"panel": panel}))
        shown = client.session.updates.snapshot
        assert isinstance(shown.features, Noisy)
        expected = shown.model.run(shown.graph, shown.conditions, shown.features.dense())
        np.testing.assert_allclose(shown.trace.logits, expected.logits, atol=1e-4)

    asyncio.run(scenario())
