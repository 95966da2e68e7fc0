"""What a browser may ask for. A request changes the session's state, and draws nothing."""

from collections.abc import Callable
from typing import Any

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.hosts.server import downloads, threads
from gatviz.hosts.server.session import Session
from gatviz.lessons.cards import Place
from gatviz.state import finding
from gatviz.state.fields import MAX_EDITS
from gatviz.state.settings import Edit
from gatviz.state.snapshot import Snapshot

QUICK_NODES = 10_000
MISTAKES = " "  # in place of the text of the last search, which is never blank


def receive(session: Session, request: dict[str, Any]) -> None:
    # The answer is drawn once this function has returned.
    session.answer(request["id"], only_sets=all(name == "set" for name, _ in request["actions"]))
    for name, argument in request["actions"]:
        try:
            if name in REQUESTS:
                REQUESTS[name](session, argument)
            elif shown := _on_show(session, session.state.graph):
                ABOUT_THE_GRAPH[name](session, shown, argument)
        except Exception as error:
            session.report(error)


def _on_show(session: Session, graph: str) -> Snapshot | None:
    """None while `graph` is loading: a click is then on the previous graph, and is ignored."""
    shown = session.updates.snapshot
    return shown if shown and shown.settings.graph == graph else None


def _set(session: Session, changes: dict[str, Any]) -> None:
    state, live = session.state, session.state.live
    graph = changes.get("graph", state.graph)
    if graph != state.graph:
        session.place = None
    is_loading = session.updates.snapshot and not _on_show(session, graph)
    ignored = ("edits", "focus") if is_loading else ("edits",)
    state.apply({name: value for name, value in changes.items() if name not in ignored})
    if live and not state.live:
        session.notify("That ended your live run. This is the fully trained network.")


def _check_loaded(session: Session) -> None:
    """Waiting for the graph here would hold up the event loop, and so every other visitor."""
    if not session.state.is_loaded:
        raise InputError("This graph is still loading. Try again when it is shown")


def _train(session: Session, command: str) -> None:
    _check_loaded(session)
    session.scheduler.command(command)


def _look(session: Session, boxes: dict[str, list[float] | None]) -> None:
    for name in boxes.keys() & {"graph", "matrix"}:
        session.updates.boxes.pop(name, None)
        if box := boxes[name]:
            left, right, low, high = (max(float(edge), 0) for edge in box)
            session.updates.boxes[name] = left, right, low, high


def _lesson(session: Session, where: tuple[str, int, int | None] | None) -> None:
    session.place, session.state.edits = None, ()
    if where:
        session.place = Place(session.lessons[where[0]], *where[1:]).checked()
        session.place.set_up(session.state)


def _finish_lesson(session: Session, _: None) -> None:
    _lesson(session, None)
    session.state.panel = "lessons"


def _download(session: Session, what: str) -> None:
    _check_loaded(session)
    downloads.start(session, what)


def _focus_row(session: Session, shown: Snapshot, row: int) -> None:
    session.state.focus = shown.arrangement.order[row]


def _here(session: Session, shown: Snapshot) -> int | None:
    """The focused node, which an earlier request may have moved since `shown` was drawn."""
    return session.state.focus if isinstance(session.state.focus, int) else shown.node


def _find(session: Session, shown: Snapshot, text: str) -> None:
    """The best match, and then the next each time that the same text is sent again."""

    def go(nodes: Array) -> None:
        here = _here(session, shown) if text == session.last_search else None
        session.state.focus, session.last_search = finding.after(nodes, here), text

    if text.strip():
        _look_up(session, shown, lambda: finding.matches(shown.graph, text), go)


def _mistake(session: Session, shown: Snapshot, direction: int) -> None:
    def go(rows: Array) -> None:
        if not len(rows):
            raise InputError("There is no mistake at these settings")
        if shown.trace.per_graph:
            # The first press goes to the largest error, wherever the graph on show ranks.
            here = session.state.member if session.last_search == MISTAKES else None
            session.state.member = finding.after(rows, here, direction)
        else:
            here = _here(session, shown) if session.last_search == MISTAKES else None
            session.state.focus = finding.after(rows, here, direction)
        session.last_search = MISTAKES

    _look_up(session, shown, lambda: shown.mistakes.rows, go)


def _look_up(
    session: Session, shown: Snapshot, search: Callable[[], Array], go: Callable[[Array], None]
) -> None:
    """A search through a large graph, or a whole dataset, must not hold up other visitors."""

    async def later(_: Any) -> None:
        rows = await threads.run(threads.FRAMES, search)
        if session.state.graph == shown.settings.graph:
            go(rows)

    if shown.source.graph.n > QUICK_NODES or shown.source.needs_a_pass(shown.trace):
        session.jobs.start_slow("search", "Searching…", later)
    else:
        go(search())


def _edit(session: Session, shown: Snapshot, argument: list) -> None:
    """Make an edit, or take it back if it was made already."""
    state, change = session.state, Edit(str(argument[0]), int(argument[1]), int(argument[2]))
    if change in state.edits:
        state.edits = tuple(made for made in state.edits if made != change)
    elif len(state.edits) >= MAX_EDITS:
        raise InputError(f"{MAX_EDITS} edits is the limit. Undo some first")
    else:
        state.edits = (*state.edits, change)


def _undo(session: Session, shown: Snapshot, _: None) -> None:
    """Edits that are set aside go too, or the click could seem to do nothing."""
    aside = set(shown.settings.edits) - set(shown.active)
    session.state.edits = tuple(edit for edit in session.state.edits if edit not in aside)[:-1]


REQUESTS: dict[str, Callable[[Session, Any], None]] = {
    "hello": lambda session, _: session.updates.sent.clear(),
    "train": _train,
    "set": _set,
    "look": _look,
    "lesson": _lesson,
    "finishLesson": _finish_lesson,
    "upload": lambda session, step: session.uploads.receive(step),
    "download": _download,
}
ABOUT_THE_GRAPH: dict[str, Callable[[Session, Snapshot, Any], None]] = {
    "focusRow": _focus_row,
    "find": _find,
    "figure": downloads.start_figure,
    "mistake": _mistake,
    "edit": _edit,
    "undo": _undo,
}
