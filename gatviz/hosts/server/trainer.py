"""Finishing runs: those on small graphs in slices on a thread, the rest in worker processes."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from gatviz.core.parallel import CORES
from gatviz.hosts.server import processes, remote, threads
from gatviz.state.experiment import Experiment
from gatviz.state.runs import Run

SLICE_SECONDS = 0.3  # then other visitors get a turn, and changed settings are noticed
POLL_SECONDS = 0.05  # between looks at a run in another process


class Trainer:
    """Moves unfinished runs on, a moment at a time. Closing it lets their workers go."""

    def __init__(self) -> None:
        self.failed: set[Run] = set()
        self._jobs: dict[Run, tuple[processes.Job, ExitStack]] = {}

    async def advance(self, runs: list[Run], source: Experiment) -> None:
        """The first of `runs` matters most. Any run that is no longer among them is let go."""
        is_public = remote.is_public(source)
        lane = processes.DATASETS if is_public else processes.TRAINING
        # A dataset may use every core, because all visitors share the result.
        wanted = [] if remote.is_small(source.graph) else runs[: CORES if is_public else 1]
        self.close(but=wanted)
        run = runs[0]
        try:
            if not wanted:
                await threads.run(threads.TRAINING, run.advance, SLICE_SECONDS)
            for run in wanted:
                if run.network is None:
                    await threads.run(threads.TRAINING, run.begin)
                if run in self._jobs and self._jobs[run][0].outcome.done():
                    self._jobs[run][0].outcome.result()  # raises what stopped it
                elif run not in self._jobs and not run.done:
                    held = ExitStack()
                    self._jobs[run] = held.enter_context(remote.training(run, lane)), held
        except Exception:
            self.failed.add(run)
            raise
        if self._jobs:
            await asyncio.sleep(POLL_SECONDS)

    async def finish(self, run: Run, source: Experiment, say: Callable[[int], None]) -> None:
        try:
            while not run.done:
                say(max(len(run.history) - 1, 0))
                await self.advance([run], source)
        finally:
            self.close()

    def close(self, but: Sequence[Run] = ()) -> None:
        for run in self._jobs.keys() - set(but):
            self._jobs.pop(run)[1].close()
