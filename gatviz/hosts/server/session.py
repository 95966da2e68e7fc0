"""One visitor's conversation with the server.

Requests only change the state. One task then draws the state as it stands, however many requests
came meanwhile. So there is no backlog, and a stale frame cannot follow a newer one.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gatviz.core.errors import InputError, Progress
from gatviz.data.built_in import TITLES
from gatviz.hosts.server import remote, threads
from gatviz.hosts.server.jobs import Jobs
from gatviz.hosts.server.pace import Pace
from gatviz.hosts.server.scheduler import Scheduler
from gatviz.hosts.server.updates import Updates
from gatviz.hosts.server.uploads import Uploads
from gatviz.lessons.cards import Place
from gatviz.lessons.lesson import Lesson
from gatviz.page.packing import pack
from gatviz.page.shell import USUAL, Appearance
from gatviz.state import library
from gatviz.state.experiment import Experiment
from gatviz.state.fields import missing
from gatviz.state.settings import SLIDERS
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import FIELDS, UPLOAD, State

log = logging.getLogger("gatviz")
DRAG_PAUSE_SECONDS = 0.4


class Session:
    def __init__(
        self,
        state: State,
        lessons: Mapping[str, Lesson],
        place: Place | None = None,
        appearance: Appearance = USUAL,
        *,
        linkable: bool = False,
        notice: str = "",
    ) -> None:
        self.state, self.lessons, self.place, self.appearance = state, lessons, place, appearance
        self.send: Callable[[bytes], None] = lambda message: None
        self.is_watched: Callable[[], bool] = lambda: True
        self.updates = Updates(state, lessons, linkable)
        self.pace = Pace()
        self.scheduler = Scheduler(state, self.refresh, self._drawn)
        self.jobs = Jobs(self.refresh, self.report, lambda: self.is_watched())
        self.uploads = Uploads(state, self.jobs, self.notify)
        self.last_search = ""
        self.outbox: dict[str, Any] = {"notice": notice} if notice else {}  # for the next message
        self._unanswered: list[Any] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._stale = self._is_painting = False
        self._only_dragged = False  # since the last frame, nothing has changed but T and σ
        self._background: dict[str, Any] = {}  # how uploads and training stand
        self._watcher = state.param.watch(self._changed, list(FIELDS))

    def close(self, keep_state: bool = False) -> None:
        """Unless another page still shows the state, its upload and live run are freed."""
        self._loop = None
        self.state.param.unwatch(self._watcher)
        self.jobs.cancel()
        self.uploads.close()
        if not keep_state:
            self.state.live = None
            self.state.remove(UPLOAD)

    def answer(self, request: Any, only_sets: bool) -> None:
        """The next message will say that this request has been carried out."""
        self._loop = asyncio.get_running_loop()
        self._unanswered.append(request)
        self._stale, self._only_dragged = True, self._only_dragged and only_sets
        self.pace.wake()
        self.jobs.start("paint", self._paint_until_fresh)

    def _changed(self, *events: Any) -> None:
        if self.state.graph == UPLOAD:  # no lesson is about an upload
            self.place = None
        self.refresh(is_drag=all(event.name in SLIDERS for event in events))

    def refresh(self, is_drag: bool = False) -> None:
        """Draw again soon. Any thread may ask."""
        if not is_drag:
            self._only_dragged = False
        was_stale, self._stale, loop = self._stale, True, self._loop
        if loop and not was_stale and not loop.is_closed():
            loop.call_soon_threadsafe(self.jobs.start, "paint", self._paint_until_fresh)

    async def _paint_until_fresh(self) -> None:
        while self._stale:
            is_unasked = await self.pace.take_room(unless=lambda: self._unanswered)
            self._stale, answered, self._unanswered = False, self._unanswered, []
            is_drag = self._only_dragged and not self.updates.has_missed_live_training
            self._only_dragged = self._is_painting = True
            if not is_drag:  # as of the requests that this answers
                self._background = self.uploads.news()
            try:
                parts = await (self.updates.after_drag() if is_drag else self._parts())
                if is_drag:
                    self._follow_up()
            except Exception as error:
                self._only_dragged = False
                self._fall_back(error)
                parts = {}
            if not is_drag:
                self._background.update(status=self._status(), unfinished=self.scheduler.has_news)
            about = self._background | {"answered": answered, "unasked": is_unasked}
            if self._stale or self.updates.is_partial or self.updates.pending:
                about["unfinished"] = True
            outbox, self.outbox = self.outbox, {}
            self.send(pack(parts | outbox | about))
            self._background.pop("menus", None)  # they are sent once
            self._is_painting = False
            self.pace.wake()

    async def _drawn(self) -> None:
        await self.pace.until(lambda: not (self._stale or self._is_painting))

    async def send_unasked(self, message: dict[str, Any]) -> None:
        await self.pace.take_room()
        self.send(pack(message | {"unasked": True}))

    async def _parts(self) -> dict[str, Any]:
        state, updates = self.state, self.updates
        await self.scheduler.head_start()
        if not state.is_loaded:
            self._load(state.graph)
            return self._loading_parts()
        self.scheduler.note_unfinished()
        self.jobs.start("train", self._train)
        if lacking := remote.layout_lacking(state):
            self._lay_out(*lacking)
            return self._loading_parts()
        last = updates.snapshot
        # A lesson's card quotes finished networks, so on a dataset it waits for them.
        has_card = remote.is_small(state.source().graph) or not self.scheduler.needed()
        parts = await updates.next(self.place, self.scheduler.playing, has_card)
        self._follow_up()
        if updates.snapshot:
            self._say_what_is_missing(updates.snapshot, last)
        return parts

    def _loading_parts(self) -> dict[str, Any]:
        self._only_dragged = False  # the last frame is of another graph
        return self.updates.while_loading()

    def _follow_up(self) -> None:
        """Arrange for what the last frame left out."""
        updates = self.updates
        if updates.pending and updates.snapshot:
            self.jobs.start("measure", partial(self._measure, updates.pending, updates.snapshot))
        if self._timer:
            self._timer.cancel()
        if updates.is_partial:
            self._timer = asyncio.get_running_loop().call_later(DRAG_PAUSE_SECONDS, self.refresh)

    async def _measure(self, step: Callable[[Snapshot], object], snapshot: Snapshot) -> None:
        """Slow numbers follow in a later frame, so that they never hold up a click or a drag."""
        try:
            await threads.run(threads.QUESTIONS, step, snapshot)
        except Exception as error:
            self.report(error)
            self.state.panel = ""
        self.refresh()

    def _say_what_is_missing(self, now: Snapshot, last: Snapshot | None) -> None:
        lacking = missing(now)
        if "focus" in lacking and now.settings.focus == self.state.focus:
            self.state.focus = None
        if last:  # after the first frame, the heads slider may leave the chosen head behind
            said = missing(last).items()
            if "edits" in dict(said) and "edits" not in lacking:
                self.outbox.setdefault("notice", "")  # they are back, so the notice is untrue
            lacking = {k: text for k, text in lacking.items() - said if k in ("focus", "edits")}
        for field, text in lacking.items():
            self.notify(f"{text} That edit is set aside." if field == "edits" else text)

    def notify(self, text: str) -> None:
        lines = [*self.outbox.get("notice", "").splitlines(), text]
        self.outbox["notice"] = "\n".join(dict.fromkeys(lines))

    def _status(self) -> str:
        jobs = self.state.graph, "layout", "upload", "download", "search"
        texts = filter(None, map(self.jobs.progress.get, jobs))
        return next(texts, self.scheduler.status() if self.state.is_loaded else "")

    async def _train(self) -> None:
        try:
            while self.is_watched() and await self.scheduler.advance():
                pass
        except Exception as error:
            self.report(error)
            self.state.live = None
            self.refresh()
        finally:
            self.scheduler.trainer.close()

    def _load(self, name: str) -> None:
        async def load(progress: Progress) -> None:
            try:
                await threads.run(threads.FILES, library.real, name, progress)
            except Exception as error:
                if self.state.graph == name:
                    self._fall_back(error)

        self.jobs.start_slow(name, f"Loading {TITLES[name]}…", load)

    def _lay_out(self, source: Experiment, springs: bool) -> None:
        def is_wanted() -> bool:
            return remote.layout_lacking(self.state) == (source, springs)

        async def lay_out(progress: Progress) -> None:
            try:
                with remote.layout(source, springs) as job:
                    await job.result()
            except Exception as error:
                if is_wanted():
                    self._fall_back(error)

        self.jobs.start_slow("layout", f"Laying out {source.graph.n:,} nodes…", lay_out, is_wanted)

    def report(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            log.error("A request failed", exc_info=error)
        unexpected = "That did not work. The server's log has the details."
        self.notify(str(error) if isinstance(error, InputError) else unexpected)

    def _fall_back(self, error: Exception) -> None:
        """Report why the present settings failed, and return to the last that worked."""
        self.report(error)
        state, last = self.state, self.updates.snapshot
        self.place = state.live = None
        if last is None:
            state.apply({"graph": State.graph, "panel": ""})
            return
        if last.settings.graph == UPLOAD and last.source is not state.experiments[UPLOAD]:
            state.add(UPLOAD, last.source)
        state.apply(last.settings._asdict())
