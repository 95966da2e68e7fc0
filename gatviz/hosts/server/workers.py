"""Threads for slow work. Each kind has its own few, so that one kind cannot crowd out another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

FRAMES = ThreadPoolExecutor(3, "gatviz-frames")
TRAINING = ThreadPoolExecutor(2, "gatviz-training")
QUESTIONS = ThreadPoolExecutor(2, "gatviz-questions")  # effects and reports
FILES = ThreadPoolExecutor(2, "gatviz-files")  # datasets, uploads and large layouts
PAGES = ThreadPoolExecutor(2, "gatviz-pages")  # offline files
TABLES = ThreadPoolExecutor(2, "gatviz-tables")


async def run(pool: ThreadPoolExecutor, work: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(pool, work, *arguments)
