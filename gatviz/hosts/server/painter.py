"""Turns a visitor's state into the parts of the page that the browser does not yet have."""

import time
from collections.abc import Mapping
from typing import Any

from gatviz.core.graph import UNLABELLED
from gatviz.data.built_in import TITLES
from gatviz.data.scenes import FAMILIES
from gatviz.hosts.server import workers
from gatviz.hosts.server.links import link_to
from gatviz.lessons.cards import Card, Place, card_at
from gatviz.lessons.lesson import Lesson
from gatviz.page import panels
from gatviz.page.curves import curves
from gatviz.page.markup import render
from gatviz.page.screen import Screen
from gatviz.page.window import WHOLE_NODES, Box
from gatviz.state.stage import Memo
from gatviz.state.state import OWN, UPLOAD, State
from gatviz.state.view import View

QUICK_SECONDS = 0.004  # a frame this quick costs less than handing it to a thread
LARGE_NODES = 1_000


class Painter:
    def __init__(self, state: State, lessons: Mapping[str, Lesson], linkable: bool) -> None:
        self.state, self.lessons, self.linkable = state, lessons, linkable
        self.boxes: dict[str, Box] = {}  # where each plot of a large graph is zoomed to
        self.view: View | None = None  # the last one that was drawn
        self.sent: dict[str, Any] = {}
        self.owes_baselines = False
        self._memo: Memo = {}
        self._card: Card | None = None
        self._was_quick = False

    async def paint(self, place: Place | None, playing: bool) -> dict[str, Any]:
        """Everything is read from the state before the first pause, so a frame is of one moment."""
        state, last = self.state, self.view
        view = state.view(wait=False)
        is_new = last is None or (last.source, last.member) != (view.source, view.member)
        if is_new:
            self.boxes = {}
        slots, controls = self._slots(playing), self._controls()
        defaults, boxes = state.defaults(), dict(self.boxes)

        def draw() -> dict[str, Any]:
            started = time.thread_time()
            screen = Screen(view, self._memo, boxes)
            is_large = view.graph.n > LARGE_NODES
            # On a large graph the baselines take as long as the picture, so they follow it.
            is_dragged = last is not None and not is_new and last.noise != view.noise
            self.owes_baselines = is_dragged and is_large and bool(view.baselines)
            slots.update(screen.slots(with_baselines=not self.owes_baselines))
            parts = screen.plots() | {"controls": _with_view(controls, screen, defaults, place)}
            self._was_quick = screen.whole and time.thread_time() - started < QUICK_SECONDS
            return parts

        if self._was_quick and not is_new and view.graph.n <= LARGE_NODES:
            parts = draw()
        else:
            is_slow = is_new and view.source.graph.n > WHOLE_NODES
            parts = await workers.run(workers.FILES if is_slow else workers.FRAMES, draw)
        if place != (self._card and self._card.place):
            own = state.subjects.get(OWN)
            self._card = place and await workers.run(workers.FRAMES, card_at, place, own)
        slots["lesson"] = panels.lesson_card(self._card)
        self.view = view
        return self._unsent(parts) | {"slots": self._unsent(slots)}

    def while_loading(self) -> dict[str, Any]:
        """The last picture stays, and the list of graphs shows the one that is coming."""
        if "controls" not in self.sent:
            return {}
        last = self.sent["controls"]
        settings = last["settings"] | {"graph": self.state.graph}
        return self._unsent({"controls": last | {"settings": settings}})

    def _unsent(self, parts: dict[str, Any]) -> dict[str, Any]:
        def is_sent(name: str, part: Any) -> bool:
            compares = isinstance(part, str) or name == "controls"
            return name in self.sent and (
                self.sent[name] == part if compares else self.sent[name] is part
            )

        unsent = {name: part for name, part in parts.items() if not is_sent(name, part)}
        self.sent |= unsent
        return unsent

    def _slots(self, playing: bool) -> dict[str, str]:
        state = self.state
        if state.panel == "train":
            return {"train": curves(state.runs().get("shown"), state.live is not None, playing)}
        if state.panel == "lessons":
            return {"lessons": render("lessons", lessons=self.lessons.values())}
        return {}

    def _controls(self) -> dict[str, Any]:
        state, family = self.state, FAMILIES.get(self.state.graph)
        reasons = {
            "This view lives in your Python program, so it has no link.": not self.linkable,
            "An upload is private to you, so this view cannot be linked. "
            "The offline file can be shared.": state.graph == UPLOAD,
            "Live training cannot be linked. Go back to the trained network first.": state.live,
        }
        unlinkable = next((reason for reason, applies in reasons.items() if applies), None)
        has = {"server": True, "seed": family, "mixing": family and family.has_mixing}
        names = {name: subject.graph.name for name, subject in state.subjects.items()}
        return {
            "graphs": list((names | TITLES).items()),
            "has": [name for name, applies in (has | {"link": not unlinkable}).items() if applies],
            "cannot": {"link": unlinkable} if unlinkable else {},
        }


def _with_view(
    controls: dict[str, Any], screen: Screen, defaults: dict[str, Any], place: Place | None
) -> dict[str, Any]:
    view = screen.view
    has = {
        "members": view.source.members > 1,
        "kind": "kind" not in view.cannot,
        "predictions": view.is_trained and view.trace.logits is not None,
        "mistakes": view.predicts_nodes and (view.graph.labels != UNLABELLED).any(),
    }
    return controls | {
        "settings": view.shown_settings(),
        "members": view.source.members,
        "has": controls["has"] + [name for name, applies in has.items() if applies],
        "cannot": controls["cannot"] | view.cannot,
        "link": link_to(view, defaults, place) if "link" in controls["has"] else None,
    }
