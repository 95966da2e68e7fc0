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

import numpy as np
from threadpoolctl import ThreadpoolController

from gatviz.core.arrays import Array, slices

CORES = os.process_cpu_count() or 1
CACHED_VALUES = 2**17  # about what a core's cache holds, with the temporaries
PARALLEL_FROM = 300_000  # values; below this, a thread costs more than it saves
_in_use, _limiting = threading.Lock(), threading.Lock()

# Linux's allocator keeps up to twice the largest block that it has freed, and returns the rest to
# the system. Without this block, getting that memory back takes up to a quarter of an epoch.
np.empty(32_000_000, np.uint8)


def cache_sized(count: int, values_each: int) -> list[slice]:
    """Slices of 0 … count whose values stay in the processor's cache."""
    return slices(count, CACHED_VALUES // values_each)


def is_large(values: int) -> bool:
    return values >= PARALLEL_FROM


def each(work: Callable[[Any], Any], items: Sequence[Any], values: int) -> list[Any]:
    """`work` for each item; on several cores if together they hold many values."""
    return across_cores(work, items) if is_large(values) else [work(item) for item in items]


def in_row_tiles(overwrite: Callable[..., None]) -> Callable[..., Array]:
    """Make a function that overwrites its first array work on a few rows at a time."""

    @wraps(overwrite)
    def tiled(first: Array, *others: Array) -> Array:
        def do_tile(rows: slice) -> None:
            overwrite(first[rows], *[other[rows] for other in others])

        each(do_tile, cache_sized(len(first), 2 * first.shape[1]), first.size)
        return first

    return tiled


def across_cores(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Share the items among the cores, unless another thread is using them already."""

    def do_share(share: slice) -> list[Any]:
        return [work(item) for item in items[share]]

    if not _in_use.acquire(blocking=False):
        return do_share(slice(None))
    try:
        first, *rest = slices(len(items), math.ceil(len(items) / CORES))
        with one_blas_thread():
            others = [_pool(os.getpid()).submit(do_share, share) for share in rest]
            return do_share(first) + [result for other in others for result in other.result()]
    finally:
        _in_use.release()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(max(CORES - 1, 1), "gatviz-heads")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin while idle, and would take the cores from ours."""
    # Only one caller at a time sets the limit, or the last to end could restore another's.
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
