"""Chooses the training that one visitor is waiting for or watching, and moves it on."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from gatviz.data.built_in import TITLES
from gatviz.hosts.server import remote, threads
from gatviz.hosts.server.trainer import SLICE_SECONDS, Trainer
from gatviz.state.runs import Run
from gatviz.state.state import MAX_HEADS, State

LIVE_FRAME_SECONDS = 0.05


class Scheduler:
    def __init__(
        self, state: State, changed: Callable[[], None], drawn: Callable[[], Awaitable[None]]
    ) -> None:
        """`drawn` waits until every change so far has been sent to the browser."""
        self.state, self.changed, self.drawn = state, changed, drawn
        self.trainer = Trainer()
        self._playing: Run | None = None
        self._steps = 0  # single epochs that were asked for
        self._awaited: dict[Run, int] = {}  # the epochs of unfinished runs, at the last snapshot

    @property
    def playing(self) -> bool:
        live = self.state.live
        return live is not None and live is self._playing and not live.done

    def command(self, name: str) -> None:
        state = self.state
        if name == "leave":
            state.live = None
        elif name == "reset" or (name != "pause" and (state.live is None or state.live.done)):
            state.start_live()
            self._steps = 0
        self._steps += name == "step"
        self._playing = state.live if name == "play" else None

    def status(self) -> str:
        """What the picture is still waiting for."""
        needed = self.needed()
        for name, run in self.state.runs().items():
            if run is self.state.live:
                if self._steps or run.network is None:
                    return "Training…"
            elif run in needed:
                what = "the network" if name == "shown" else "a baseline to compare"
                return f"Training {what}: epoch {max(len(run.history) - 1, 0)}"
        return ""

    def needed(self) -> list[Run]:
        """The runs that must finish before the page is complete."""
        left_out = {self.state.live, *self.trainer.failed}
        return [run for run in self.state.runs().values() if not run.done and run not in left_out]

    def note_unfinished(self) -> None:
        """Call before taking a snapshot. Another visitor or job may be the one to finish a run."""
        self._awaited = {run: len(run.history) for run in self.needed()}

    @property
    def has_news(self) -> bool:
        return any(run.done or len(run.history) != seen for run, seen in self._awaited.items())

    async def head_start(self) -> None:
        """So that there is a network, and one that trains in a moment is not seen half-trained."""
        while self.state.is_loaded and (run := self.state.runs().get("shown")) and not run.network:
            if run is self.state.live:
                await threads.run(threads.TRAINING, run.advance, 0)
            elif remote.is_small(self.state.source().graph):
                await threads.run(threads.TRAINING, run.advance, 2 * SLICE_SECONDS)
            else:
                await threads.run(threads.TRAINING, run.begin)

    async def advance(self) -> bool:
        """Do a moment of whatever matters most. False when nothing is left."""
        if not self.state.is_loaded:
            return False
        live = self.state.live
        self.trainer.close(but=self.needed())
        if self.has_news:
            self.note_unfinished()
            self.changed()
        if live is None or live.done:
            self._steps = 0
        if live is not None and (self.playing or self._steps or live.network is None):
            await self._advance_live(live)
        elif runs := self.needed():
            for run in runs:  # so that the next call sees what this one achieves
                self._awaited.setdefault(run, len(run.history))
            await self.trainer.advance(runs, self.state.source())
        elif ahead := self._ahead():
            await self.trainer.advance([ahead], self.state.source())
        else:
            return False
        return True

    async def _advance_live(self, live: Run) -> None:
        """A frame is sent before the next is trained, so Pause stops at what the visitor sees."""
        started, is_step = time.monotonic(), bool(self._steps) and live.network is not None
        # Early epochs change the picture most, so they come one to a frame.
        seconds = LIVE_FRAME_SECONDS / 4 if self.playing and len(live.history) > 120 else 0
        await threads.run(threads.TRAINING, live.advance, seconds)
        if is_step and live is self.state.live:
            self._steps = max(self._steps - 1, 0)
        self.changed()
        if self.playing:
            await self.drawn()
            await asyncio.sleep(LIVE_FRAME_SECONDS - (time.monotonic() - started))

    def _ahead(self) -> Run | None:
        """On a small built-in graph, every number of heads is trained ahead of the slider."""
        source = self.state.source()
        if not (source.runs and self.state.graph in TITLES and remote.is_small(source.graph)):
            return None
        runs = (source.runs.run(self.state.kind, heads) for heads in range(1, MAX_HEADS + 1))
        return next((run for run in runs if not run.done and run not in self.trainer.failed), None)
