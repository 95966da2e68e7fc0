"""Cutting work into pieces that fit the cache, and sharing them among the cores.

Threads are enough, because NumPy and SciPy release Python's lock while they compute.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

from threadpoolctl import ThreadpoolController

from gatviz.core.arrays import Array, slices

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CACHED_VALUES = 2**17  # about what a core's cache holds, with the temporaries
PARALLEL_FROM = 300_000  # values; below this, a thread costs more than it saves
_in_use = threading.Lock()


def cache_sized(count: int, values_each: int) -> list[slice]:
    """Slices of 0 … count whose values stay in the processor's cache."""
    return slices(count, CACHED_VALUES // values_each)


def is_large(values: int) -> bool:
    return values >= PARALLEL_FROM


def each(work: Callable[[Any], Any], items: Sequence[Any], values: int) -> list[Any]:
    """`work` for each item; on several cores if together they hold many values."""
    if not is_large(values):
        return [work(item) for item in items]
    results = [None] * len(items)

    def do_share(share: slice) -> None:
        results[share] = [work(item) for item in items[share]]

    across_cores(do_share, len(items))
    return results


def in_row_tiles(overwrite: Callable[..., None]) -> Callable[..., Array]:
    """Make a function that overwrites its first array work on a few rows at a time."""

    @wraps(overwrite)
    def tiled(first: Array, *others: Array) -> Array:
        def do_tile(rows: slice) -> None:
            overwrite(first[rows], *[other[rows] for other in others])

        each(do_tile, cache_sized(len(first), 2 * first.shape[1]), first.size)
        return first

    return tiled


def across_cores(work: Callable[[slice], None], count: int) -> None:
    """Share 0 … count among the cores, unless another thread is using them already."""
    if not _in_use.acquire(blocking=False):
        work(slice(None))
        return
    try:
        shares = slices(count, math.ceil(count / CORES))
        with one_blas_thread():
            others = [_pool(os.getpid()).submit(work, share) for share in shares[1:]]
            work(shares[0])
            for other in others:
                other.result()
    finally:
        _in_use.release()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(max(CORES - 1, 1), "gatviz-heads")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin while idle, and would take the cores from ours."""
    with _blas().limit(limits=1):
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
