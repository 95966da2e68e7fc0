"""Files that arrive in pieces and stay in memory. A file's name is never used as a path."""

import base64
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from gatviz.core.errors import EdgesMissing, InputError
from gatviz.data import limits
from gatviz.data.choices import Choices
from gatviz.data.files.archives import GZIP, ZIP
from gatviz.hosts.server import drafts, processes, threads
from gatviz.hosts.server.drafts import Draft, Files
from gatviz.hosts.server.jobs import Jobs
from gatviz.page import column_menus
from gatviz.page.markup import render
from gatviz.state.experiment import Experiment
from gatviz.state.runs import Run
from gatviz.state.state import UPLOAD, State

MAX_FILES = 3  # edges, nodes and recorded attention
MAX_BYTES_HELD = 6 * limits.MAX_BYTES  # for all visitors together
QUICK_BYTES = 200_000  # of plain text, which is read sooner than a worker process starts
MAX_EARLIER = 3  # views that can be had back
MAX_WAITING = 20  # drops and changes that have not been read yet

_visitors: weakref.WeakSet[Uploads] = weakref.WeakSet()


class Earlier(NamedTuple):
    """What was on screen when a drop replaced it."""

    title: str
    draft: Draft | None
    upload: Experiment | None
    settings: dict[str, Any]
    live: Run | None


class Uploads:
    """One visitor's uploads, from the first piece to the graph on show."""

    def __init__(self, state: State, jobs: Jobs, notify: Callable[[str], None]) -> None:
        self.state, self.jobs, self.notify = state, jobs, notify
        self._arriving: dict[str, bytearray] | None = None
        self._waiting: list[dict[str, Any]] = []
        self._draft: Draft | None = None  # that the menus are for
        self._opened: Draft | None = None  # the last one that gave a graph
        self._earlier: list[Earlier] = []
        self._is_new = True  # the draft comes from a drop that has not been shown yet
        self._menus_changed = False
        _visitors.add(self)

    def receive(self, step: dict[str, Any]) -> None:
        """The files' names, then each piece, then "done". Or "stop", or a change of choices."""
        if "change" in step:
            self._enqueue({"change": step["change"]})
            return
        # Until this step succeeds nothing is arriving, so a failure frees the memory.
        arriving, self._arriving = self._arriving, None
        if "stop" in step:
            self._waiting.clear()
        elif "files" in step:
            self._arriving = _announced(step["files"])
        elif arriving and "piece" in step:
            # The announced size only allows an early refusal. What arrives is what counts.
            arriving[step["name"]] += base64.b64decode(step["piece"])
            limits.check(step["name"], len(arriving[step["name"]]), limits.MAX_BYTES, "bytes")
            held = sum(visitor._bytes_held() for visitor in _visitors)
            if held + sum(map(len, arriving.values())) > MAX_BYTES_HELD:
                raise InputError("The server is busy with other uploads. Try again in a minute")
            self._arriving = arriving
        elif arriving:
            # Files that the drop replaces by name need not be read to their end.
            self._forget(lambda task: "files" in task and task["files"].keys() <= arriving.keys())
            self._enqueue({"files": {name: bytes(arriving.pop(name)) for name in list(arriving)}})

    def news(self) -> dict[str, Any]:
        """What the next message tells uploads.js."""
        self._start()  # the next task, if the last one has ended
        news: dict[str, Any] = {"uploading": self._arriving is not None}
        if self._menus_changed and not self._waiting:
            news["menus"], self._menus_changed = self._menus(), False
        return news | {"reading": "upload" in self.jobs.progress}

    def close(self) -> None:
        self._arriving = self._draft = self._opened = None
        self._waiting.clear()
        self._earlier.clear()

    def _bytes_held(self) -> int:
        kept = (self._draft, self._opened, *(earlier.draft for earlier in self._earlier))
        groups = [self._arriving or {}, *(task.get("files", {}) for task in self._waiting)]
        groups += [draft.files for draft in kept if draft]
        return sum({id(file): len(file) for group in groups for file in group.values()}.values())

    def _enqueue(self, task: dict[str, Any]) -> None:
        if len(self._waiting) >= MAX_WAITING:
            raise InputError("Your files are still being read. Try again in a moment")
        self._waiting.append(task)
        self._start()

    def _start(self) -> None:
        if self._waiting:
            task = self._waiting[0]
            is_wanted = partial(self._is_wanted, task)
            self.jobs.start_slow(
                "upload", "Reading your files…", lambda _: self._work(task), is_wanted
            )

    def _is_wanted(self, task: dict[str, Any]) -> bool:
        return any(other is task for other in self._waiting)

    def _forget(self, is_over: Callable[[dict[str, Any]], bool]) -> None:
        self._waiting = [task for task in self._waiting if not is_over(task)]

    async def _work(self, task: dict[str, Any]) -> None:
        """Each task builds on the one before. Only the last one's mistake is worth a notice."""
        try:
            await self._carry_out(task, self.state.graph)
        finally:
            self._forget(lambda other: other is task)
            self._menus_changed = True

    async def _carry_out(self, task: dict[str, Any], chosen: str) -> None:
        draft, change = self._draft, task.get("change", {})
        if change.get("what") == "back":
            return self._go_back(change["value"])
        if "files" in task:
            held = [_inputs(old) for old in dict.fromkeys((draft, self._opened)) if old]
            draft = await _read(drafts.read_drop, task["files"], held, [old.files for old in held])
        elif draft is None:
            return None
        elif change["what"] == "remove":
            files = {name: file for name, file in draft.files.items() if name != change["value"]}
            draft = await _read(drafts.read, files, Choices())
        else:
            choices = column_menus.changed(draft.choices, draft.excerpts, change)
            draft = await _read(drafts.read, draft.files, choices)
        experiment = None
        if draft.error is None:
            experiment = await threads.run(threads.FILES, Experiment.of, draft.graph, draft.model)
        if not self._is_wanted(task):  # it was stopped or replaced just before it ended
            return None
        self._is_new |= "files" in task or change["what"] == "remove"
        if experiment:
            self._open(draft, experiment, chosen)
        elif len(self._waiting) == 1 and not _question(draft):
            self.notify(str(draft.error))
        self._draft = draft
        return None

    def _open(self, draft: Draft, experiment: Experiment, chosen: str) -> None:
        state, before = self.state, self.state.experiments.get(UPLOAD)
        stays = state.graph not in (chosen, UPLOAD)  # the visitor has chosen another meanwhile
        settings, is_adjusted = state.settings(), state.graph == UPLOAD and not self._is_new
        if self._is_new and (before or state.edits or state.live):
            self._remember()
        state.add(UPLOAD, experiment, switch=not stays)
        if stays:
            self.notify("Your upload is ready, in the list of graphs.")
        elif is_adjusted and before and before.graph.node_ids == experiment.graph.node_ids:
            state.apply(settings)  # a new role for a column keeps the focus and the edits
        self._opened, self._is_new = draft, False

    def _remember(self) -> None:
        state = self.state
        titles = [", ".join(self._opened.files)] if self._opened else []
        if state.graph != UPLOAD and (state.edits or state.live):
            titles.append("your edits" if state.edits else "your live run")
        upload = state.experiments.get(UPLOAD)
        now = Earlier(" and ".join(titles), self._opened, upload, state.settings(), state.live)
        self._earlier = [now, *self._earlier][:MAX_EARLIER]
        while len(self._earlier) > 1 and self._bytes_held() > limits.MAX_BYTES:
            self._earlier.pop()

    def _go_back(self, which: int | None) -> None:
        """To an earlier view, which trades places with this one; or from a drop that failed."""
        state = self.state
        if which is not None:
            earlier = self._earlier.pop(which)
            if self._opened:
                self._remember()
            if earlier.upload:
                state.add(UPLOAD, earlier.upload)
            else:
                state.remove(UPLOAD)
            had_edits = earlier.settings["edits"] or earlier.live
            if earlier.settings["graph"] == UPLOAD or had_edits:
                state.apply(earlier.settings | {"panel": state.panel})
            if earlier.live:
                state.start_live()  # which also sets the baselines that go with a live run
                state.live = earlier.live
            self._opened = earlier.draft
        self._draft, self._is_new = self._opened, False

    def _menus(self) -> str:
        draft, call = self._draft, ""
        if draft and draft.edge_file and not draft.error:
            call = column_menus.load_call(
                draft.edge_file, draft.node_file, draft.choices, draft.excerpts
            )
        return render(
            "column_menus",
            draft=draft,
            question=draft and _question(draft),
            call=call,
            opened=self._opened if self._opened is not draft else None,
            earlier=[earlier.title for earlier in self._earlier],
        )


def _announced(files: list[tuple[str, int]]) -> dict[str, bytearray]:
    if not 1 <= len(files) <= MAX_FILES:
        raise InputError(f"Choose one to {MAX_FILES} files: edges, nodes and recorded attention")
    arriving = {str(name): bytearray() for name, _ in files}
    if len(arriving) < len(files):
        raise InputError("Two of these files have the same name")
    for name, size in files:
        limits.check(name, size, limits.MAX_BYTES, "bytes")
    return arriving


async def _read(
    work: Callable[..., Draft], files: Files, how: Any, more: Sequence[Files] = ()
) -> Draft:
    """`work(files, how)`, in a worker process unless it is quick. `more` may be read as well."""
    known = [content for group in (files, *more) for content in group.values()]
    if all(len(file) < QUICK_BYTES and not file.startswith((GZIP, ZIP)) for file in known):
        return await threads.run(threads.FILES, work, files, how)
    draft = await processes.run(processes.FILES, work, files, how)
    # The worker's answer holds copies of files that are here already.
    return replace(
        draft, files={name: known[known.index(file)] for name, file in draft.files.items()}
    )


def _inputs(draft: Draft) -> Draft:
    """Without its results, which a worker does not need."""
    return replace(draft, graph=None, model=None)


def _question(draft: Draft) -> str:
    """What the visitor has yet to give, when nothing is wrong with what they gave."""
    if isinstance(draft.error, EdgesMissing) and len(draft.files) == 1:
        return "This looks like a node table. Drop its edges next, or choose a source and a target."
    for excerpt in draft.excerpts:
        if excerpt.has_header is None:
            return f"Is the first row of {excerpt.name} column names, or data?"
    return column_menus.unpaired(draft.choices)
