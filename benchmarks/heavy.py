"""One visitor moves a slider twenty times a second, while another gives the server heavy work."""

import asyncio
import base64
import contextlib
import io
import itertools
import multiprocessing
import tempfile
import time
from collections.abc import AsyncIterator

import numpy as np
import pandas as pd
from driving import Server
from visitors import Visitor

from benchmarks.graphs import communities
from benchmarks.hall import move_sliders
from benchmarks.timing import heading, ms, row, times

PIECE_BYTES = 2**19  # as in uploads.js


def polite(url: str, stop, results) -> None:
    """In a process of its own, so that the heavy visitor's encoding does not count as delay."""

    async def slide() -> None:
        visitor, replies = await (await Visitor().arrive(url)).settled(), []
        while not stop.is_set():
            moved = await move_sliders(visitor, 2, every=0.05)
            replies += [(time.time(), seconds) for seconds in moved]
        results.put(replies)

    asyncio.run(slide())


def edge_list(nodes: int, edges: int) -> bytes:
    ends = np.random.default_rng(0).integers(0, nodes, (edges, 2))
    table = pd.DataFrame(ends, columns=["source", "target"])
    return table.to_csv(index=False).encode()


def labelled_graph(nodes: int) -> bytes:
    graph = communities(nodes, degree=16)
    np.savez(file := io.BytesIO(), edge_index=graph.edge_index, x=graph.x, y=graph.y)
    return file.getvalue()


async def upload(visitor: Visitor, files: dict[str, bytes]) -> None:
    await visitor.ask("upload", {"files": [[name, len(file)] for name, file in files.items()]})
    for name, content in files.items():
        for start in range(0, len(content), PIECE_BYTES):
            piece = base64.b64encode(content[start : start + PIECE_BYTES]).decode()
            await visitor.ask("upload", {"name": name, "piece": piece})
            await asyncio.sleep(len(piece) * 8 / 270e6)  # a link of 270 Mbit/s
    await visitor.ask("upload", {"done": True})


async def heavy(url: str, long_list: bytes, labelled: bytes) -> dict[str, tuple[float, float]]:
    periods = {}

    @contextlib.asynccontextmanager
    async def period(name: str, longest: float = 8) -> AsyncIterator[None]:
        started = time.time()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(longest):
                yield
        periods[name] = started, time.time()

    async def watch(visitor: Visitor, until=lambda message: False) -> None:
        while not until(message := await visitor.next_message()):
            assert "notice" not in message, message["notice"]

    async with period("Nothing"):
        await asyncio.sleep(6)
    visitor = await Visitor().arrive(url)
    async with period(f"Sends an edge list of {len(long_list) / 1e6:.0f} MB", 60):
        await upload(visitor, {"edges.csv": long_list})
    async with period("Has it read, while a third visitor opens Cora", 30):
        started = time.perf_counter()
        cora = await (await Visitor().arrive(url, "graph=cora")).settled()
        print(f"Cora opened and trained in {time.perf_counter() - started:.1f} s meanwhile.")
        cora.leave()
        await visitor.settled()
    visitor.leave()

    cora = await (await Visitor().arrive(url, "graph=cora")).settled()
    async with period("Downloads Cora's offline file"):
        await cora.ask("download", "page")
        await watch(cora, lambda message: "download" in message)
    cora.leave()

    visitor = await Visitor().arrive(url)
    async with period("Uploads 20,000 nodes, which are laid out and trained on"):
        await upload(visitor, {"graph.npz": labelled})
        await watch(visitor)
    visitor.leave()

    visitor = await Visitor().arrive(url, "graph=minesweeper")
    async with period("Opens Minesweeper"):
        await visitor.settled()
    visitor.leave()
    visitor = await Visitor().arrive(url, "graph=cora")
    async with period("Watches Cora train live"):
        await visitor.ask("train", "play")
        await watch(visitor)
    visitor.leave()

    visitor = await Visitor().arrive(url)
    await upload(visitor, {"graph.npz": labelled})
    await visitor.settled()
    async with period("Explains node after node of 20,000"):
        for node in itertools.count():
            await visitor.ask("set", {"panel": "whatif", "focus": node})
            await visitor.settled()
    async with period("Asks whether attention matters there", 20):
        await visitor.ask("set", {"panel": "matters"})
        await visitor.settled()
    async with period("Watches those 20,000 nodes train live"):
        await visitor.ask("set", {"panel": "train"})
        await visitor.ask("train", "play")
        await watch(visitor)
    visitor.leave()
    return periods


def main(server: Server) -> None:
    files = edge_list(400_000, 5_000_000), labelled_graph(20_000)
    time.sleep(2)  # the server trains the default scene's networks as it starts
    stop, results = multiprocessing.Event(), multiprocessing.Queue()
    multiprocessing.Process(target=polite, args=(server.url, stop, results), daemon=True).start()
    periods = asyncio.run(heavy(server.url, *files))
    stop.set()
    when, replies = np.array(results.get(timeout=30)).T
    heading("Another visitor", "Median", "p95", "Longest", "p95 over a quiet server's")
    during = {name: replies[(when > a) & (when < b)] for name, (a, b) in periods.items()}
    quiet = np.percentile(during["Nothing"], 95)
    for name, seconds in during.items():
        median, p95, longest = np.percentile(seconds, [50, 95, 100])
        row(name, ms(median), ms(p95), ms(longest), times(p95, quiet))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server.gatviz(scratch, env={"GATVIZ_CACHE": scratch}) as running,
    ):
        main(running)
