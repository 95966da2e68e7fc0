"""One visitor's background tasks: at most one of each name, and none after they leave."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from gatviz.core.errors import InputError

Progress = Callable[[str], None]


class Jobs:
    def __init__(self, changed: Callable[[], None], failed: Callable[[Exception], None]) -> None:
        self.changed, self.failed = changed, failed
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
        self, name: str, status: str, work: Callable[[Progress], Awaitable[None]]
    ) -> bool:
        """The same, for work whose progress and failure the visitor should see."""

        def progress(text: str) -> None:
            if self._cancelled:  # this is how a worker thread learns that it may stop
                raise InputError("The visitor has left")
            self.progress[name] = text
            self.changed()

        async def job() -> None:
            try:
                await work(progress)
            except Exception as error:
                self.failed(error)
            del self.progress[name]
            self.changed()

        if started := self.start(name, job):
            self.progress[name] = status
        return started

    def cancel(self) -> None:
        self._cancelled = True
        for task in self._tasks.values():
            if not task.done():  # any thread may end a session
                task.get_loop().call_soon_threadsafe(task.cancel)
