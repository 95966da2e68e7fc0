"""What a worker process does: it runs the jobs that processes.py sends, one after another.

Pickles arrive on standard input: a job, or None to stop the present one. Each reply is a pair:
"progress", "result" or "error", and its value.
"""

import os
import pickle
import queue
import threading
import traceback
from collections.abc import Callable
from typing import IO, Any

Reporter = Callable[[Any], None]  # how a job tells of its progress

NICENESS = 5  # the server, which answers the sliders, gets a core before its workers do


class Abandoned(Exception):
    """Nobody waits for this job any more."""


def send(pipe: IO[bytes], value: Any) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def main() -> None:
    # The pipes move off the standard streams, where a stray print would corrupt them.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    jobs: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, jobs), daemon=True).start()
    try:
        while True:
            send(outbox, _run(outbox, *jobs.get()))
    except BrokenPipeError:  # the parent has gone
        os._exit(0)


def _listen(inbox: IO[bytes], jobs: queue.SimpleQueue) -> None:
    stop = threading.Event()
    try:
        while True:
            if job := pickle.load(inbox):
                jobs.put((*job, stop := threading.Event()))
                del job
            else:
                stop.set()
    except EOFError, pickle.UnpicklingError:
        pass  # the pipe closes when the parent ends, however it ends
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _run(outbox: IO[bytes], work: Any, reports: bool, stop: threading.Event) -> tuple[str, Any]:
    def progress(value: Any) -> None:
        """None reports nothing, and only gives the job a chance to stop."""
        if stop.is_set():
            raise Abandoned
        if value is not None:
            send(outbox, ("progress", value))

    try:
        return "result", work(progress=progress) if reports else work()
    except Exception as error:
        error.add_note(traceback.format_exc())  # pickling drops the traceback itself
        return "error", error
