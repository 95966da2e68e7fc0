"""Opening a built-in dataset until every readout is there: at first, and after a restart."""

import asyncio
import tempfile
import time

from driving import Server
from visitors import Visitor

from benchmarks.timing import heading, row, times
from gatviz.data.datasets import DATASETS


async def openings(url: str) -> dict[str, float]:
    (await (await Visitor().arrive(url)).settled()).leave()
    await asyncio.sleep(3)  # the server trains the default scene's networks as it starts
    seconds = {}
    for name in DATASETS:
        started = time.perf_counter()
        visitor = await (await Visitor().arrive(url, f"graph={name}")).settled()
        seconds[name] = time.perf_counter() - started
        visitor.leave()
    return seconds


def after_a_start(folder: str) -> dict[str, float]:
    with Server.gatviz(folder, env={"GATVIZ_CACHE": folder}) as server:
        return asyncio.run(openings(server.url))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        first, again = after_a_start(scratch), after_a_start(scratch)
    heading("Until every readout is there", "First opening", "After a restart", "Ratio")
    for name, title in DATASETS.items():
        row(title, f"{first[name]:.1f} s", f"{again[name]:.2f} s", times(first[name], again[name]))
