"""Long work runs in other processes, where it cannot slow the sliders and can be ended.

A worker is a fresh interpreter that imports only what its job needs. `multiprocessing` would
fork a server that has threads, or else run the user's script again.
"""

import asyncio
import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from gatviz.core.errors import InputError
from gatviz.hosts.server.worker import Abandoned, send

GRACE_SECONDS = 0.5  # for an abandoned job to stop by itself, which saves its process
REUSED_BELOW_SECONDS = 10  # after a longer job the process ends, to give its memory back
MOST_IDLE = 2
ONE_BLAS_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Lane:
    """A limit on how many jobs of one kind run at once, so that no kind crowds out another."""

    def __init__(self, width: int) -> None:
        self.free = width


DATASETS = Lane(4)  # training and layout of the built-in graphs
TRAINING = Lane(4)  # of visitors' own graphs
FILES = Lane(3)  # reading uploads, and laying out visitors' own graphs
DOWNLOADS = Lane(4)

_changed = threading.Condition()  # guards the lanes, the idle workers and the shared jobs
_idle: list[Worker] = []
_shared: dict[Hashable, Job] = {}


class Worker:
    def __init__(self) -> None:
        # Its own process group keeps Ctrl+C and a notebook's interrupt away from it.
        options: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
            options = {"creationflags": flags}
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", "from gatviz.hosts.server.worker import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_BLAS_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            **options,
        )

    @classmethod
    def idle_or_new(cls) -> Worker:
        while True:
            with _changed:
                worker = _idle.pop() if _idle else None
            if worker is None or worker.process.poll() is None:
                return worker or cls()
            worker.close()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.close()


class Job:
    """`work()` in a worker. With `progress`, it is `work(progress=…)`, and reports come back.

    A thread waits on the worker, so a job belongs to no event loop. It calls `progress`, and the
    worker waits while `progress` does.
    """

    def __init__(
        self, lane: Lane, work: Callable[..., Any], progress: Callable[[Any], None] | None = None
    ) -> None:
        self.outcome: Future = Future()
        self.outcome.set_running_or_notify_cancel()  # only `end` stops it, not one who awaits it
        self.users = 0
        self._is_ended = False
        self._worker: Worker | None = None
        self._writing = threading.Lock()
        arguments = lane, work, progress
        threading.Thread(target=self._run, args=arguments, name="gatviz-job", daemon=True).start()

    def end(self) -> None:
        """Stop the work, if it is still going. This returns at once."""
        with _changed:
            was_ended, self._is_ended = self._is_ended, True
            _changed.notify_all()
        if not was_ended and not self.outcome.done():
            for delay, step in ((0, self._ask_to_stop), (GRACE_SECONDS, self._kill)):
                timer = threading.Timer(delay, step)
                timer.daemon = True
                timer.start()

    async def result(self) -> Any:
        return await asyncio.wrap_future(self.outcome)

    def _ask_to_stop(self) -> None:
        with self._writing, suppress(OSError):
            if self._worker:
                send(self._worker.process.stdin, None)

    def _kill(self) -> None:
        with _changed:
            if self._worker:
                self._worker.process.kill()
                self._worker.process.wait()  # so that no other job takes it for alive

    def _run(self, lane: Lane, work: Callable[..., Any], progress: Any) -> None:
        try:
            with _changed:
                _changed.wait_for(lambda: lane.free or self._is_ended)
                if self._is_ended:
                    raise Abandoned
                lane.free -= 1
            try:
                kind, value = self._converse(work, progress)
            finally:
                with _changed:
                    lane.free += 1
                    _changed.notify_all()
        except Exception as error:
            kind, value = "error", error
        (self.outcome.set_result if kind == "result" else self.outcome.set_exception)(value)

    def _converse(self, work: Callable[..., Any], progress: Any) -> tuple[str, Any]:
        started, worker, kind = time.monotonic(), Worker.idle_or_new(), "progress"
        try:
            with self._writing:
                self._worker = worker
                if self._is_ended:
                    kind = "error"
                    raise Abandoned
                send(worker.process.stdin, (work, progress is not None))
            while kind == "progress":
                kind, value = pickle.load(worker.process.stdout)
                if kind == "progress" and not self._is_ended:
                    progress(value)
            return kind, value
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise InputError("That work was cut short. The server may be out of memory") from error
        finally:
            is_reusable = kind != "progress" and time.monotonic() - started < REUSED_BELOW_SECONDS
            with self._writing, _changed:
                self._worker = None
                if is_kept := is_reusable and len(_idle) < MOST_IDLE:
                    _idle.append(worker)
            if not is_kept:
                worker.close()


async def run[T](
    lane: Lane,
    work: Callable[..., T],
    *arguments: Any,
    progress: Callable[[Any], None] | None = None,
) -> T:
    """The result of `work(*arguments)`, all of which must pickle. Cancelling ends the work."""
    job = Job(lane, partial(work, *arguments), progress)
    try:
        return await job.result()
    finally:
        job.end()


@contextmanager
def shared(key: Hashable, start: Callable[[], Job]) -> Iterator[Job]:
    """One job for all the visitors who want the same thing. It ends when the last one goes."""
    with _changed:
        job = _shared[key] = _shared.get(key) or start()
        job.users += 1
    try:
        yield job
    finally:
        with _changed:
            job.users -= 1
            if not job.users:
                del _shared[key]
                job.end()


def close_idle() -> None:
    with _changed:
        while _idle:
            _idle.pop().close()


atexit.register(close_idle)
