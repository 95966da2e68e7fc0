"""200 visitors arrive within 5 s. Each then moves T and σ by turns, at most once a second."""

import asyncio
import random
import sys
import tempfile
import time

import numpy as np
import psutil
from driving import Server
from visitors import Visitor

from benchmarks.timing import heading, ms, row, times

VISITORS, ARRIVAL_SECONDS = 200, 5
MOVES = {"communities": 10, "cora": 4, "citeseer": 4}
rng = random.Random(0)


async def move_sliders(visitor: Visitor, moves: int, every: float = 1) -> list[float]:
    replies = []
    await asyncio.sleep(every * rng.random())
    for k in range(moves):
        change = {"temperature": 10 ** rng.uniform(-2, 1)} if k % 2 else {"noise": 2 * rng.random()}
        replies.append(await asyncio.wait_for(visitor.ask("set", change), 60))
        assert "frame" in visitor.last
        await asyncio.sleep(every - replies[-1])
    return replies


async def arrive(url: str, query: str) -> tuple[Visitor, float]:
    await asyncio.sleep(ARRIVAL_SECONDS * rng.random())
    started = time.perf_counter()
    return await Visitor().arrive(url, query), time.perf_counter() - started


def memory(server: Server) -> int:
    """Of the server's own processes. Its idle workers hold nothing for any visitor."""
    parent = psutil.Process(server.process.pid)
    forks = (child for child in parent.children() if child.cmdline() == parent.cmdline())
    return sum(process.memory_info().rss for process in (parent, *forks))


async def crowd(server: Server, graph: str) -> None:
    first = await (await Visitor().arrive(server.url, f"graph={graph}")).settled()
    await asyncio.sleep(8)  # the server trains the default scene's networks as it starts
    alone = np.median(await move_sliders(first, 20, every=0.05))
    before = memory(server)
    arrivals = await asyncio.gather(
        *(arrive(server.url, f"graph={graph}") for _ in range(VISITORS))
    )
    visitors, waits = zip(*arrivals, strict=True)
    moved = await asyncio.gather(*(move_sliders(visitor, MOVES[graph]) for visitor in visitors))
    replies, each = np.concatenate(moved), (memory(server) - before) / VISITORS
    p95 = np.percentile(replies, 95)
    answered = f"{len(replies):,} of {VISITORS * MOVES[graph]:,}"
    took = map(ms, (alone, max(waits), np.median(replies), p95))
    row(graph, *took, times(p95, alone), answered, f"{each / 1e6:.2f} MB")
    for visitor in (first, *visitors):
        visitor.leave()


if __name__ == "__main__":
    heading(
        "200 visitors on",
        "One alone",
        "Longest arrival",
        "Median",
        "p95",
        "p95 over one alone",
        "Answered",
        "Memory each",
    )
    for name in MOVES:  # a new server each time, so that no memory is reused
        with (
            tempfile.TemporaryDirectory() as scratch,
            Server.gatviz(scratch, *sys.argv[1:], env={"GATVIZ_CACHE": scratch}) as running,
        ):
            asyncio.run(crowd(running, name))
