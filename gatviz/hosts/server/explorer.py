"""`gatviz.explore`: the page as a Panel object."""

import builtins
import gzip
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import Context
from functools import lru_cache, partial
from typing import Any, ClassVar

import panel as pn
import param
from bokeh.document import Document
from panel.io.state import set_curdoc
from panel.viewable import Layoutable

from gatviz.hosts.internals import (
    LeanComponent,
    OnePerView,
    event_loop_of,
    has_allowed_origin,
    is_connected,
    is_panel_loaded,
    send_without_delay,
)
from gatviz.hosts.server.requests import receive
from gatviz.hosts.server.session import Session
from gatviz.lessons.cards import Place, checked_cards
from gatviz.lessons.lesson import Lesson, built_in_lessons, find_lesson
from gatviz.page.packing import pack
from gatviz.page.scripts import inline_import_map
from gatviz.page.shell import TITLE, Appearance, packed_page, part_names
from gatviz.state.state import OWN, State

HEIGHT = 720
NOT_ALLOWED = (
    "This server does not show its data at this address. Its owner can allow that with "
    "--allow-websocket-origin, or websocket_origin= in Python."
)


class Channel(LeanComponent):
    """Carries one session's messages to live.js, and its requests back."""

    page = param.Bytes(doc="What the browser builds the page from, gzipped")

    _esm = """import {start} from "gatviz/live.js"
    export function render({model, el}) { start(model, el) }"""

    def __init__(
        self, open_session: Callable[[str], Session], document: Document, **params: Any
    ) -> None:
        super().__init__(**params)
        self._open_session, self._document = open_session, document
        self.session: Session | None = None

    def _receive(self, request: dict[str, Any]) -> None:
        if self.session is None and not has_allowed_origin(self._document):
            self._send(pack({"answered": [request.get("id")], "status": "", "notice": NOT_ALLOWED}))
            return
        if self.session is None:
            self.session = self._open_session(request.get("tab", ""))
            self.session.send, self.session.pace.is_limited = self._send, True
            # Bokeh keeps a session for a while after its visitor leaves; training need not go on.
            self.session.is_watched = lambda: is_connected(self._document)
        if request.get("room"):
            self.session.pace.make_room()
        if "actions" in request:
            receive(self.session, request)

    def _send(self, message: bytes) -> None:
        # From outside any document, Panel queues messages in order. From inside, it may sleep for
        # 10 ms on a busy socket, and let a later message overtake an earlier one.
        with set_curdoc(None):
            self._send_msg(message)

    def _handle_msg(self, data: Any) -> None:
        send_without_delay(self._document)
        loop = event_loop_of(self._document)  # Bokeh 3.10 calls this from a worker thread
        loop.call_soon_threadsafe(self._receive, json.loads(data), context=Context())


class ChannelWithScripts(Channel):
    """For a notebook or a user's app, whose page has no import map of ours."""

    _importmap: ClassVar[Any] = inline_import_map()


class Explorer(OnePerView):
    """The page. `state` is its param model: set a field there, and the page follows.

    If one explorer is served to several visitors, the state follows the first browser tab, even
    after a reload. Every other visitor gets a copy.
    """

    def __init__(
        self,
        state: State,
        appearance: Appearance,
        lessons: Mapping[str, Lesson],
        place: Place | None = None,
        *,
        linkable: bool = False,
        notice: str = "",
        **layout: Any,
    ) -> None:
        super().__init__(**layout)
        self.state, self._page = state, _gzipped_page(appearance)
        self._session = lambda state: Session(
            state, lessons, place, appearance, linkable=linkable, notice=notice
        )
        self._channel = Channel if linkable else ChannelWithScripts
        self._opening: State | None = None
        self._first_tab: str | None = None
        self._has_one_visitor = linkable  # our own site makes an explorer for each visitor

    def show(self, title: str | None = TITLE, *args: Any, **kwargs: Any) -> Any:
        """Open the page in a browser, under its own title."""
        return super().show(title, *args, **kwargs)

    def _session_for(self, tab: str, doc: Document) -> Session:
        if self._has_one_visitor:
            return self._session(self.state)
        if self._opening is None:
            self._opening, self._first_tab = self.state.copy(), tab
        elif doc.session_context and not (tab and tab == self._first_tab):
            return self._session(self._opening.copy())
        return self._session(self.state)

    def open_view(self, document: Document) -> Channel:
        layout = {name: getattr(self, name) for name in Layoutable.param if name != "name"}
        open_session = partial(self._session_for, doc=document)
        return self._channel(open_session, document, page=self._page, **layout)

    def close_view(self, view: Channel) -> None:
        if session := view.session:
            others = (other.session for other in self.views.values())
            session.close(keep_state=any(s and s.state is session.state for s in others))


def explore(
    graph: Any = None,
    network: Any = None,
    *,
    call: Callable[..., Any] | None = None,
    output: str | None = None,
    lesson: str | os.PathLike[str] | None = None,
    show: str | Iterable[str] | None = None,
    theme: str = "light",
    embed: bool = False,
    height: int = HEIGHT,
) -> Explorer:
    """The explorer, for a notebook cell, `.show()` or `.servable()`.

    graph    Anything that `load` takes. By default, the synthetic scene.
    network  As for `trace`. By default, one is trained as you watch.
    lesson   A built-in lesson's name, or the path of your own.
    show     The parts to show, such as ["graph", "matrix", "temperature"].
    """
    appearance = Appearance(embed, theme, part_names(show))
    state = State.showing(graph, network, call=call, output=output)
    lessons, place = with_lesson(lesson, state)
    if place:
        place.set_up(state)
    if _in_notebook() and not is_panel_loaded():
        pn.extension(inline=True)
    return Explorer(
        state, appearance, lessons, place, sizing_mode="stretch_width", height=height, margin=0
    )


def with_lesson(
    source: str | os.PathLike[str] | None, state: State
) -> tuple[dict[str, Lesson], Place | None]:
    """The lessons to offer, and where to start. A lecturer's lesson is checked first."""
    if source is None:
        return built_in_lessons(), None
    lesson = find_lesson(source)
    if lesson not in built_in_lessons().values():
        checked_cards(lesson, state.experiments.get(OWN))
    return built_in_lessons() | {lesson.name: lesson}, Place(lesson)


@lru_cache(maxsize=16)
def _gzipped_page(appearance: Appearance) -> bytes:
    return gzip.compress(packed_page(appearance), mtime=0)


def _in_notebook() -> bool:
    return hasattr(getattr(builtins, "get_ipython", lambda: None)(), "kernel")
