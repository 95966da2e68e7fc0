"""`gatviz.explore`: the page as a Panel object."""

import builtins
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import Context
from functools import partial
from typing import Any

import panel as pn
import param
from bokeh.document import Document
from bokeh.model import Model
from panel.custom import JSComponent
from panel.io.state import set_curdoc
from panel.viewable import Layoutable, Viewable

from gatviz.hosts.internals import event_loop_of, is_connected, send_without_delay
from gatviz.hosts.server.requests import receive
from gatviz.hosts.server.session import Session
from gatviz.lessons.cards import Place, checked_cards
from gatviz.lessons.lesson import Lesson, built_in_lessons, find_lesson
from gatviz.page.shell import TITLE, Appearance, bundle, packed_page, part_names
from gatviz.state.state import OWN, State

HEIGHT = 720


class Channel(JSComponent):
    """Carries one session's messages to live.js, and its requests back."""

    page = param.Bytes(doc="What the browser builds the page from")

    script = param.String(bundle("live.js"))

    # Panel compiles _esm anew in each browser, which for the whole script takes 100 ms.
    _esm = """export async function render({model, el}) {
        const script = new Blob([model.script], {type: "text/javascript"})
        ;(await import(URL.createObjectURL(script))).start(model, el)
    }"""

    def __init__(
        self, open_session: Callable[[str], Session], document: Document, **params: Any
    ) -> None:
        super().__init__(**params)
        self._open_session, self._document = open_session, document
        self.session: Session | None = None

    def _receive(self, request: dict[str, Any]) -> None:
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

    def _get_properties(self, doc: Document | None) -> dict[str, Any]:
        # Panel's own sheets style nothing in here, and behind a proxy it asks its CDN for them.
        return super()._get_properties(doc) | {"stylesheets": []}

    def _process_bokeh_event(self, doc: Document, event: Any) -> None:
        self._process_event(event)  # without Panel's busy indicator, which costs as much as a frame

    def _handle_msg(self, data: Any) -> None:
        send_without_delay(self._document)
        loop = event_loop_of(self._document)  # Bokeh 3.10 calls this from a worker thread
        loop.call_soon_threadsafe(self._receive, json.loads(data), context=Context())


class Explorer(Viewable):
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
        self.state, self._page = state, packed_page(appearance)
        self._session = lambda state: Session(
            state, lessons, place, appearance, linkable=linkable, notice=notice
        )
        self._channels: dict[str, Channel] = {}
        self._opening: State | None = None
        self._first_tab: str | None = None
        self._has_one_user = False

    def show(self, title: str | None = TITLE, *args: Any, **kwargs: Any) -> Any:
        """Open the page in a browser. Every tab shows `state` itself."""
        self._has_one_user = True
        return super().show(title, *args, **kwargs)

    def _session_for(self, tab: str, doc: Document) -> Session:
        if self._opening is None:
            self._opening, self._first_tab = self.state.copy(), tab
        elif (
            doc.session_context and not self._has_one_user and not (tab and tab == self._first_tab)
        ):
            return self._session(self._opening.copy())
        return self._session(self.state)

    def _get_model(
        self,
        doc: Document,
        root: Model | None = None,
        parent: Model | None = None,
        comm: Any = None,
    ) -> Model:
        layout = {name: getattr(self, name) for name in Layoutable.param if name != "name"}
        channel = Channel(partial(self._session_for, doc=doc), doc, page=self._page, **layout)
        model = channel._get_model(doc, root, parent, comm)
        ref = (root or model).ref["id"]
        self._channels[ref], self._models[ref] = channel, (model, parent)
        return model

    def _cleanup(self, root: Model | None = None) -> None:
        if root and (channel := self._channels.pop(root.ref["id"], None)):
            if session := channel.session:
                others = (other.session for other in self._channels.values())
                session.close(keep_state=any(s and s.state is session.state for s in others))
            channel._cleanup(root)
            self._models.pop(root.ref["id"])
        super()._cleanup(root)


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
    if _in_notebook() and not pn.extension._loaded:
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


def _in_notebook() -> bool:
    return hasattr(getattr(builtins, "get_ipython", lambda: None)(), "kernel")
