"""`gatviz serve` as a process."""

import asyncio
import socket

import psutil
from driving import Server
from sessions import has_ended, until
from visitors import Visitor


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_two_processes_answer_a_crowd_from_an_origin_in_capitals_and_end_on_sigterm(tmp_path):
    async def visit(url, k):
        visitor = await Visitor().arrive(url, f"seed={k}", Origin="https://gat.example.edu")
        await visitor.ask("set", {"noise": k / 100})
        visitor.leave()
        return [visitor.controls["settings"][name] for name in ("seed", "noise")]

    async def crowd(url):
        return await asyncio.gather(*(visit(url, k) for k in range(61, 71)))

    with Server.gatviz(tmp_path, "--processes", 2, "--allow-origin", "GAT.Example.edu") as server:
        assert asyncio.run(crowd(server.url)) == [[k, k / 100] for k in range(61, 71)]
        children = psutil.Process(server.process.pid).children()
        assert len(children) == 2
        server.process.terminate()
        assert server.process.wait(20) == 0
        asyncio.run(until(lambda: all(map(has_ended, children)) and not listens(server.port), 20))
