"""Keeps the server from sending faster than the browser's link can carry.

A browser has one request out at a time, so answers cannot pile up. Any other message is marked
"unasked", and the next such message waits until the browser says that it has room again.
"""

import asyncio
from collections.abc import Callable


class Pace:
    def __init__(self) -> None:
        self.is_limited = False  # until a browser is at the other end
        self._has_room = True
        self._news = asyncio.Event()

    def make_room(self) -> None:
        self._has_room = True
        self.wake()

    def wake(self) -> None:
        """Have those who wait look again, in the order in which they came."""
        news, self._news = self._news, asyncio.Event()
        news.set()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._news.wait()

    async def take_room(self, unless: Callable[[], object] = lambda: False) -> bool:
        """Wait for room and use it up. False if `unless` came true first."""
        await self.until(lambda: self._has_room or unless())
        if unless():
            return False
        self._has_room = not self.is_limited
        return True
