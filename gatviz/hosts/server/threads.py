"""Threads for work that is brief or cannot leave this process. The rest is for processes.py.

Each kind has its own few, so that one kind cannot crowd out another.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

FRAMES = ThreadPoolExecutor(3, "gatviz-frames")
LARGE_FRAMES = ThreadPoolExecutor(2, "gatviz-large-frames")
TRAINING = ThreadPoolExecutor(3, "gatviz-training")  # small graphs, first epochs and live runs
QUESTIONS = ThreadPoolExecutor(2, "gatviz-questions")  # effects and reports
FILES = ThreadPoolExecutor(2, "gatviz-files")  # fetching datasets
PAGES = ThreadPoolExecutor(4, "gatviz-pages")  # short downloads, and those of a torch model


async def run[T](pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(pool, work, *arguments)
