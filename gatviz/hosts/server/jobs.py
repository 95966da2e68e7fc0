"""One visitor's background tasks: at most one of each name, and none after they leave."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from gatviz.core.errors import InputError, Progress

CHECK_SECONDS = 0.2  # between checks that a slow job is still wanted


class Jobs:
    def __init__(
        self,
        changed: Callable[[], None],
        failed: Callable[[Exception], None],
        is_watched: Callable[[], bool] = lambda: True,
    ) -> None:
        self.changed, self.failed, self.is_watched = changed, failed, is_watched
        self.progress: dict[str, str] = {}  # what each slow job is doing
        self._tasks: dict[str, asyncio.Task] = {}
        self._cancelled = False

    def start(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> bool:
        """False if a task of this name is still running."""
        if self._cancelled or (name in self._tasks and not self._tasks[name].done()):
            return False
        self._tasks[name] = asyncio.ensure_future(work())
        return True

    def start_slow(
        self,
        name: str,
        status: str,
        work: Callable[[Progress], Coroutine[Any, Any, None]],
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> bool:
        """The same, for work whose progress and failure the visitor should see.

        The work is cancelled once it is not wanted, or the visitor has closed the page.
        """
        is_over = False

        def progress(text: str) -> None:
            if is_over:  # a thread cannot be cancelled, so it is stopped here
                raise InputError("Nobody waits for this any more")
            if self.progress.get(name) != text:
                self.progress[name] = text
                self.changed()

        async def job() -> None:
            nonlocal is_over
            task = asyncio.ensure_future(work(progress))
            try:
                while not task.done() and self.is_watched() and is_wanted():
                    await asyncio.wait([task], timeout=CHECK_SECONDS)
                if task.done():
                    task.result()
            except Exception as error:
                self.failed(error)
            finally:
                is_over = True
                task.cancel()
            del self.progress[name]
            if self.is_watched():
                self.changed()

        if started := self.start(name, job):
            self.progress[name] = status
        return started

    def cancel(self) -> None:
        self._cancelled = True
        for task in self._tasks.values():
            if not task.done():  # any thread may end a session
                task.get_loop().call_soon_threadsafe(task.cancel)
