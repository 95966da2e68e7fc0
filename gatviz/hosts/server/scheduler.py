"""Advances the training that one visitor is waiting for or watching, off the event loop."""

import asyncio
import time
from collections.abc import Callable

from gatviz.data.built_in import TITLES
from gatviz.hosts.server import workers
from gatviz.state.runs import Run
from gatviz.state.state import MAX_HEADS, State

SLICE_SECONDS = 0.3  # then other visitors get a turn, and changed settings are noticed
LIVE_FRAME_SECONDS = 0.05
PAUSE_PER_REQUEST, LONGEST_PAUSE = 0.02, 4  # in seconds; in times the epoch's own length
SMALL_GRAPH = 100  # for these, every number of heads is trained ahead of the slider


class Scheduler:
    requests = 0  # from all visitors, so far

    def __init__(self, state: State, changed: Callable[[], None]) -> None:
        self.state, self.changed = state, changed
        self._playing: Run | None = None
        self._steps = 0  # single epochs that were asked for
        self._awaited: list[Run] = []  # unfinished when the last snapshot was taken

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
        for name, run in self.state.runs().items():
            if run is self.state.live:
                if self._steps or run.network is None:
                    return "Training…"
            elif not run.done:
                what = "the network" if name == "shown" else "a baseline to compare"
                return f"Training {what}: epoch {max(len(run.history) - 1, 0)}"
        return ""

    def note_unfinished(self) -> None:
        """Call before taking a snapshot. Another visitor or job may be the one to finish a run."""
        self._awaited = [run for run in self.state.runs().values() if not run.done]

    @property
    def has_news(self) -> bool:
        return any(run.done for run in self._awaited)

    async def head_start(self) -> None:
        """So that a network which trains in a moment is never seen half-trained."""
        while self.state.is_loaded and (run := self.state.runs().get("shown")) and not run.network:
            seconds = 0 if run is self.state.live else 2 * SLICE_SECONDS
            await workers.run(workers.TRAINING, run.advance, seconds)

    async def advance(self) -> bool:
        """Do one slice of whatever matters most. False when nothing is left."""
        if not self.state.is_loaded:
            return False
        live = self.state.live
        needed = [run for run in self.state.runs().values() if not run.done and run is not live]
        if self.has_news:
            self.note_unfinished()
            self.changed()
        if live is None or live.done:
            self._steps = 0
        if live is not None and (self.playing or self._steps or live.network is None):
            await self._advance_live(live)
        elif needed:
            await advance_a_slice(needed[0])
        elif run := self._ahead():
            await advance_a_slice(run)
            return True
        else:
            return False
        self.changed()
        return True

    async def _advance_live(self, live: Run) -> None:
        started, is_step = time.monotonic(), bool(self._steps) and live.network is not None
        # Early epochs change the picture most, so they come one to a frame.
        seconds = LIVE_FRAME_SECONDS / 4 if self.playing and len(live.history) > 120 else 0
        await workers.run(workers.TRAINING, live.advance, seconds)
        if is_step and live is self.state.live:
            self._steps = max(self._steps - 1, 0)
        elif self.playing:
            self.changed()
            await asyncio.sleep(LIVE_FRAME_SECONDS - (time.monotonic() - started))

    def _ahead(self) -> Run | None:
        source = self.state.source()
        if source.runs is None or self.state.graph not in TITLES or source.graph.n > SMALL_GRAPH:
            return None
        runs = (source.runs.run(self.state.kind, heads) for heads in range(1, MAX_HEADS + 1))
        return next((run for run in runs if not run.done), None)


async def advance_a_slice(run: Run) -> None:
    await workers.run(workers.TRAINING, _giving_way, run)


def _giving_way(run: Run) -> None:
    """Replies share Python's lock with training, so training pauses when there are many."""
    deadline = time.monotonic() + SLICE_SECONDS
    while not run.done and (started := time.monotonic()) < deadline:
        before = Scheduler.requests
        run.advance(0)
        longest = min(LONGEST_PAUSE * (time.monotonic() - started), SLICE_SECONDS)
        time.sleep(min(PAUSE_PER_REQUEST * (Scheduler.requests - before), longest))
