"""One visitor's conversation with the server.

Requests only change the state. One task then draws the state as it stands, however many requests
came meanwhile. So there is no backlog, and a stale frame cannot follow a newer one.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from typing import Any

from gatviz.core.errors import EdgesMissing, InputError
from gatviz.data.built_in import TITLES
from gatviz.hosts.server import workers
from gatviz.hosts.server.jobs import Jobs, Progress
from gatviz.hosts.server.painter import Painter
from gatviz.hosts.server.requests import carry_out
from gatviz.hosts.server.trainer import Training
from gatviz.hosts.server.uploads import Upload
from gatviz.lessons.cards import Place
from gatviz.lessons.lesson import Lesson
from gatviz.page.packing import pack
from gatviz.page.window import WHOLE_NODES
from gatviz.state import library
from gatviz.state.state import FIELDS, UPLOAD, State

log = logging.getLogger("gatviz")
DRAG_PAUSE_SECONDS = 0.4


class Session:
    def __init__(
        self,
        state: State,
        lessons: Mapping[str, Lesson],
        place: Place | None = None,
        *,
        linkable: bool = False,
        notice: str = "",
    ) -> None:
        self.state, self.lessons, self.place = state, lessons, place
        self.send: Callable[[bytes], None] = lambda message: None
        self.is_watched: Callable[[], bool] = lambda: True
        self.painter = Painter(state, lessons, linkable)
        self.training = Training(state, self.refresh)
        self.jobs = Jobs(self.refresh, self._report)
        self.upload: Upload | None = None  # that is arriving
        self.unread: tuple[Upload, bool | None] | None = None  # and whether it is directed
        self.outbox: dict[str, Any] = {"notice": notice} if notice else {}  # for the next message
        self._unanswered: list[Any] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._stale = False
        self._watcher = state.param.watch(lambda *_: self.refresh(), list(FIELDS))

    def close(self) -> None:
        self._loop = self.upload = self.unread = self.state.live = None
        self.state.param.unwatch(self._watcher)
        self.jobs.cancel()
        self.state.remove(UPLOAD)

    def receive(self, request: dict[str, Any]) -> None:
        self._loop = asyncio.get_running_loop()
        Training.requests += 1
        for name, argument in request["actions"]:
            try:
                carry_out(self, name, argument)
            except Exception as error:
                self._report(error)
        self._unanswered.append(request["id"])
        self.refresh()

    def refresh(self) -> None:
        """Draw again soon. Any thread may ask."""
        self._stale, loop = True, self._loop
        if loop and not loop.is_closed():
            loop.call_soon_threadsafe(self.jobs.start, "paint", self._paint_until_fresh)

    async def _paint_until_fresh(self) -> None:
        while self._stale:
            self._stale, answered, self._unanswered = False, self._unanswered, []
            uploading = self.upload is not None  # as of the requests that this answers
            try:
                parts = await self._parts()
            except Exception as error:
                self._fall_back(error)
                parts = {}
            status = self._status()
            unfinished = self._stale or self.painter.owes_baselines or self.training.has_news
            about = {"answered": answered, "status": status, "unfinished": unfinished}
            about |= {"uploading": uploading, "reading": "upload" in self.jobs.progress}
            outbox, self.outbox = self.outbox, {}
            self.send(pack(parts | outbox | about))

    async def _parts(self) -> dict[str, Any]:
        state, painter = self.state, self.painter
        await self.training.head_start()
        if not state.is_loaded:
            self._load(state.graph)
            return painter.while_loading()
        source = state.source()
        if source.graph.n > WHOLE_NODES and not (painter.view and painter.view.source is source):
            self.send(pack({"status": f"Laying out {source.graph.n:,} nodes…"}))
        self.training.note_unfinished()
        self.jobs.start("train", self._train)
        is_first = painter.view is None
        parts = await painter.paint(self.place, self.training.playing)

        if self._timer:
            self._timer.cancel()
        if painter.owes_baselines:
            self._timer = asyncio.get_running_loop().call_later(DRAG_PAUSE_SECONDS, self.refresh)
        view = painter.view
        if view and view.node is None and view.focus is not None and view.focus == state.focus:
            self._notify(f"This graph has no node “{str(view.focus)[:80]}”.")
            state.focus = None
        if view and is_first:  # a link can ask for these; later, a slider may leave them behind
            if view.layer > view.shown_layer:
                self._notify(f"This network has no layer {view.layer + 1}.")
            if view.head > view.shown_head:
                self._notify(f"This layer has no head {view.head + 1}.")
        return parts

    def _notify(self, text: str) -> None:
        lines = [*self.outbox.get("notice", "").splitlines(), text]
        self.outbox["notice"] = "\n".join(dict.fromkeys(lines))

    def _status(self) -> str:
        progress, is_loaded = dict(self.jobs.progress), self.state.is_loaded
        jobs = (progress.get(name) for name in (self.state.graph, "upload", "download"))
        return next(filter(None, jobs), self.training.status() if is_loaded else "")

    async def _train(self) -> None:
        try:
            while self.is_watched() and await self.training.advance():
                pass
        except Exception as error:
            self._report(error)
            self.state.live = None
            self.send(pack({"notice": self.outbox.pop("notice"), "status": ""}))

    def _load(self, name: str) -> None:
        async def load(progress: Progress) -> None:
            try:
                await workers.run(workers.FILES, lambda: library.real(name, progress).rank)
            except Exception as error:
                if self.state.graph == name:
                    self._fall_back(error)

        self.jobs.start_slow(name, f"Loading {TITLES[name]}…", load)

    def _report(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            log.error("A request failed", exc_info=error)
        unexpected = "That did not work. The server's log has the details."
        self._notify(str(error) if isinstance(error, InputError) else unexpected)
        self.outbox["wantsEdges"] = isinstance(error, EdgesMissing)

    def _fall_back(self, error: Exception) -> None:
        """Report why the present settings failed, and return to the last that worked."""
        self._report(error)
        state, last = self.state, self.painter.view
        self.place = state.live = None
        if last is None:
            state.apply({"graph": State.graph, "panel": ""})
            return
        if last.settings["graph"] == UPLOAD and last.source is not state.subjects[UPLOAD]:
            state.add(UPLOAD, last.source)
        state.apply(last.settings)
