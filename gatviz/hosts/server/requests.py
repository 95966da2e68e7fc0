"""What a browser may ask for. Each request changes the session's state, and draws nothing."""

from typing import TYPE_CHECKING, Any

from gatviz.core.errors import InputError
from gatviz.hosts.server import downloads, workers
from gatviz.hosts.server.actions import ACTIONS
from gatviz.hosts.server.jobs import Progress
from gatviz.hosts.server.trainer import advance_a_slice
from gatviz.hosts.server.uploads import Upload
from gatviz.lessons.cards import Place
from gatviz.state.state import UPLOAD

if TYPE_CHECKING:
    from gatviz.hosts.server.session import Session


def carry_out(session: "Session", name: str, argument: Any) -> None:
    if name in REQUESTS:
        REQUESTS[name](session, argument)
    elif session.painter.view and _is_shown(session, session.state.graph):
        ACTIONS[name](session.state, session.painter.view, argument)


def _is_shown(session: "Session", graph: str) -> bool:
    """While the next graph loads, a click is on the last one, and means nothing for the next."""
    view = session.painter.view
    return view is None or view.settings["graph"] == graph


def _set(session: "Session", changes: dict[str, Any]) -> None:
    graph = changes.get("graph", session.state.graph)
    if graph != session.state.graph:
        session.place = None
    ignored = ("edits",) if _is_shown(session, graph) else ("edits", "focus")
    session.state.apply({name: value for name, value in changes.items() if name not in ignored})


def _check_loaded(session: "Session") -> None:
    """Waiting for it here would hold up the event loop, and so every other visitor."""
    if not session.state.is_loaded:
        raise InputError("This graph is still loading. Try again when it is shown")


def _train(session: "Session", command: str) -> None:
    _check_loaded(session)
    session.training.command(command)


def _look(session: "Session", boxes: dict[str, list[float] | None]) -> None:
    for name in boxes.keys() & {"graph", "matrix"}:
        session.painter.boxes.pop(name, None)
        if box := boxes[name]:
            left, right, low, high = (max(float(edge), 0) for edge in box)
            session.painter.boxes[name] = left, right, low, high


def _lesson(session: "Session", where: tuple[str, int, int | None] | None) -> None:
    session.place, session.state.edits = None, ()
    if where:
        session.place = Place(session.lessons[where[0]], *where[1:]).checked()
        session.place.set_up(session.state)


def _finish_lesson(session: "Session", _: None) -> None:
    _lesson(session, None)
    session.state.panel = "lessons"


def _upload(session: "Session", step: dict[str, Any]) -> None:
    """First the files' names, then each piece, and last whether the edges are directed."""
    # Until this step succeeds there is no upload, so a failure frees its memory.
    upload, session.upload = session.upload, None
    if "files" in step:
        session.upload = Upload(step["files"])
    elif upload and "piece" in step:
        upload.add(step["name"], step["piece"])
        session.upload = upload
    elif upload:
        session.unread = upload, step["directed"]
        session.jobs.start_slow("upload", "Reading your files…", lambda _: _open(session))


async def _open(session: "Session") -> None:
    """Read the newest upload. One that was overtaken counts for nothing, nor does its failure."""
    while session.unread:
        (upload, directed), session.unread, chosen = session.unread, None, session.state.graph
        try:
            subject = await workers.run(workers.FILES, upload.read, directed)
        except InputError:
            if not session.unread:
                raise
    session.outbox["opened"], stays = True, session.state.graph not in (chosen, UPLOAD)
    if stays:
        session.outbox["notice"] = "Your upload is ready, in the list of graphs."
    else:
        session.place = None
    session.state.add(UPLOAD, subject, switch=not stays)


def _download(session: "Session", what: str) -> None:
    _check_loaded(session)
    state, place = session.state.copy(), session.place
    live = session.painter.view if session.state.live else None
    if live and what == "page":
        raise InputError("An offline file holds the trained network. Go back to that first")

    async def write(progress: Progress) -> None:
        if what == "page":
            name, content = await workers.run(workers.PAGES, downloads.page, state, place, progress)
        else:
            run = None if live else state.runs().get("shown")
            while run and not run.done:
                progress(f"The file follows when training ends: epoch {len(run.history)}")
                await advance_a_slice(run)
            view = live or state.view(wait=False)
            name, content = await workers.run(workers.TABLES, downloads.table, what, view)
        session.outbox["download"] = {"name": name, "content": content}

    if not session.jobs.start_slow("download", "Preparing the file…", write):
        raise InputError("The last download is still being prepared")


REQUESTS: dict[str, Any] = {
    "hello": lambda session, _: session.painter.sent.clear(),
    "train": _train,
    "set": _set,
    "look": _look,
    "lesson": _lesson,
    "finishLesson": _finish_lesson,
    "upload": _upload,
    "download": _download,
}
