"""Work in other processes: its results, its end, and what starts none."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from samples import block_graph
from sessions import Client, has_ended, until

import gatviz
from gatviz.core.errors import InputError
from gatviz.hosts.server import outgoing, processes
from gatviz.layout.arrangement import arrange
from gatviz.models.csv_export import attention_csv
from gatviz.state.state import State


def busy_workers():
    idle = {worker.process.pid for worker in processes._idle}
    children = psutil.Process().children()
    return [c for c in children if c.pid not in idle and "worker import" in command_of(c)]


def command_of(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def test_results_errors_and_crashes_come_back_and_the_next_job_runs():
    async def scenario():
        def run(*work):
            return processes.run(processes.FILES, *work)

        worker = await run(os.getpid)
        assert worker != os.getpid()
        assert await run(print, "a stray print does not garble the reply") is None
        with pytest.raises(ValueError, match="invalid literal"):
            await run(int, "x")
        assert await run(os.getpid) == worker
        with pytest.raises(InputError, match="cut short"):
            await run(os._exit, 1)
        assert await run(abs, -2) == 2

    asyncio.run(scenario())


def test_cancelling_ends_work_that_never_looks_up_and_frees_its_lane():
    async def scenario():
        lane = processes.Lane(1)
        asleep, queued = (
            asyncio.ensure_future(processes.run(lane, time.sleep, 50)) for _ in range(2)
        )
        await until(busy_workers)
        (worker,) = busy_workers()
        await asyncio.sleep(0.2)
        queued.cancel()
        asleep.cancel()
        async with asyncio.timeout(20):
            assert await processes.run(lane, abs, -1) == 1
        assert has_ended(worker)

    asyncio.run(scenario())


def test_a_script_with_no_main_guard_runs_once_and_its_worker_dies_with_it(tmp_path):
    (tmp_path / "script.py").write_text(
        "import asyncio, os, time\n"
        "from gatviz.hosts.server.processes import FILES, run\n"
        "print(asyncio.run(run(FILES, os.getpid)), flush=True)\n"
        "asyncio.run(run(FILES, time.sleep, 50))\n"
    )
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE) as app:
        worker = psutil.Process(int(app.stdout.readline()))
        assert worker.ppid() == app.pid
        app.kill()
        assert app.stdout.read() == b""
    asyncio.run(until(lambda: has_ended(worker), 20))


@pytest.mark.lengthy
def test_the_synthetic_scenes_start_no_process(monkeypatch):
    monkeypatch.setattr(processes, "Job", None)

    async def scenario():
        client = Client()
        for graph in ("communities", "lookup", "karate"):
            assert "notice" not in await client.ask(("set", {"graph": graph, "heads": 3}))
            assert client.session.updates.snapshot.settings.graph == graph
        assert (await client.download("attention"))[0] == "gatviz-attention.csv"

    asyncio.run(scenario())


def test_a_worker_trains_lays_out_and_writes_what_this_process_would(monkeypatch):
    graph, jobs, job = block_graph(400), [], processes.Job
    expected = State.showing(graph)
    monkeypatch.setattr("gatviz.hosts.server.remote.Job", lambda *a: jobs.append(1) or job(*a))

    async def scenario():
        client = Client(State.showing(graph))
        await client.ask(("hello", None))
        return client.session.state, await client.download("attention")

    state, (_, table) = asyncio.run(scenario())
    assert len(jobs) == len(state.runs()) + 1
    np.testing.assert_allclose(state.trace.logits, expected.trace.logits, atol=1e-4)
    np.testing.assert_allclose(*(s.runs()["shown"].history for s in (state, expected)), atol=1e-4)
    np.testing.assert_allclose(state.source().arranged[False].positions, arrange(graph).positions)
    attention_csv(state.trace, text := io.StringIO(newline=""))
    assert len(table) > 2 * outgoing.PIECE_BYTES
    assert table == text.getvalue().encode("utf-8-sig")


def endless(graph):
    state = State.showing(graph)
    runs = state.source().runs
    runs.recipe = type(runs.recipe)(epochs=10**6)
    return state


@pytest.mark.parametrize("how", ["leaves", "closes the tab", "changes the graph"])
@pytest.mark.lengthy
def test_shared_training_stops_when_its_last_visitor(how):
    async def abandon(client):
        if how == "leaves":
            client.session.close()
        elif how == "closes the tab":
            client.session.is_watched = lambda: False
        else:
            await client.ask(("set", {"graph": "lookup"}))

    async def scenario():
        state = endless(block_graph(150))
        first, second, run = Client(state), Client(state.copy()), state.runs()["shown"]
        for client in (first, second):
            await client.ask(("hello", None), until=lambda _: True)
        await until(lambda: len(run.history) > 1)
        assert len(busy_workers()) == 1
        await abandon(first)
        epochs = len(run.history)
        await until(lambda: len(run.history) > epochs + 60)
        await abandon(second)
        await until(lambda: not busy_workers(), 20)
        assert run._epochs is None  # no optimiser or batch stays behind

    asyncio.run(scenario())


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_worker_that_is_killed_is_reported_once_and_the_page_goes_on():
    async def scenario():
        state = endless(block_graph(150))
        for run in list(state.runs().values())[1:]:
            run.begin()
            run.done = True
        client = Client(state)
        await client.ask(("hello", None), until=lambda _: len(state.runs()["shown"].history) > 1)
        busy_workers()[0].send_signal(signal.SIGKILL)
        assert "cut short" in (await client.ask(("hello", None)))["notice"]
        assert "notice" not in await client.ask(("set", {"temperature": 2}))

    asyncio.run(scenario())


def test_an_offline_file_from_a_worker_is_the_one_that_python_writes(tmp_path):
    graph = block_graph(30)
    network = gatviz.train(graph, epochs=3)
    gatviz.export(tmp_path / "page.html", graph, network)

    async def scenario():
        client = Client(State.showing(graph, network))
        await client.ask(("hello", None))
        return await client.download("page")

    name, content = asyncio.run(scenario())
    assert name == "gatviz.html"
    assert content.endswith(b"</html>")
    assert len(content) == pytest.approx((tmp_path / "page.html").stat().st_size, rel=0.01)


def test_a_worker_draws_the_figure_of_a_graph_that_is_not_small(monkeypatch):
    graph, jobs, job = block_graph(150), [], processes.Job
    monkeypatch.setattr(processes, "Job", lambda *a: jobs.append(1) or job(*a))

    async def scenario():
        client = Client(State.showing(graph, gatviz.train(graph, epochs=1)))
        await client.ask(("hello", None), ("set", {"focus": 3}))
        return await client.download(["matrix", "svg"], "figure")

    name, content = asyncio.run(scenario())
    assert (name, jobs) == ("gatviz-matrix.svg", [1])
    assert content.rstrip().endswith(b"</svg>")
