"""What one browser has been sent, and so which parts of the page it still needs."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from gatviz.data.built_in import TITLES
from gatviz.data.scenes import FAMILIES
from gatviz.hosts.server import threads
from gatviz.hosts.server.links import link_to
from gatviz.layout.pooling import Box
from gatviz.lessons.cards import Card, Place, card_at
from gatviz.lessons.lesson import Lesson
from gatviz.page import menus, panels
from gatviz.page.constants import MOST_NODES
from gatviz.page.curves import curves
from gatviz.page.markup import render
from gatviz.page.parts import html_parts, plot_parts, preview_parts
from gatviz.state import questions
from gatviz.state.settings import Settings
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import OWN, UPLOAD, State

QUICK_SECONDS = 0.004  # a frame this quick costs less than handing it to a thread
LARGE_NODES = 1_000
SLOW_SIZE = 200_000  # nodes plus edges; such frames must not fill the threads that others need


class Updates:
    def __init__(self, state: State, lessons: Mapping[str, Lesson], linkable: bool) -> None:
        self.state, self.lessons, self.linkable = state, lessons, linkable
        self.boxes: dict[str, Box] = {}  # where each plot of a large graph is zoomed to
        self.snapshot: Snapshot | None = None  # the last one that was drawn
        self.sent: dict[str, Any] = {}
        self.owes_baselines = False
        self.pending: Callable[[Snapshot], object] | None = None  # what the open panel waits for
        self._card: Card | None = None
        self._was_quick = False
        self._previewed: Settings | None = None

    async def next(self, place: Place | None, playing: bool, has_card: bool) -> dict[str, Any]:
        """The state is read before the first `await`, so that all parts are of one moment."""
        state, last = self.state, self.snapshot
        now = state.snapshot(wait=False)
        is_new = last is None or (last.source, last.settings.member) != (
            now.source,
            now.settings.member,
        )
        if is_new:
            self.boxes = {}
        slots, controls = self._slots(playing), self._controls()
        defaults, boxes = state.defaults(), dict(self.boxes)
        is_slow = now.source.graph.edge_index.shape[1] + now.source.graph.n > SLOW_SIZE
        pool = threads.LARGE_FRAMES if is_slow else threads.FRAMES

        if (
            last
            and last.graph.n > MOST_NODES
            and now.settings != self._previewed
            and "controls" in self.sent
        ):
            self._previewed = now.settings  # the rest follows once the slider has come to a stop
            if preview := await threads.run(pool, preview_parts, now, last, boxes):
                self.owes_baselines = True
                return self._unsent(
                    preview
                    | self._with(temperature=now.settings.temperature, noise=now.settings.noise)
                )
        self._previewed = None

        def draw() -> dict[str, Any]:
            started = time.thread_time()
            # On a large graph the baselines take as long as the plots, so they are sent later.
            is_dragged = (
                last is not None and not is_new and last.settings.noise != now.settings.noise
            )
            self.owes_baselines = is_dragged and now.graph.n > LARGE_NODES and bool(now.baselines)
            self.pending = questions.pending(now)
            slots.update(html_parts(now, with_baselines=not self.owes_baselines))
            parts = plot_parts(now, boxes)
            has_link = self.linkable and now.settings.graph != UPLOAD
            parts["controls"] = controls | {
                "settings": now.shown_settings(),
                "members": now.source.members,
                "has": controls["has"] + menus.abilities(now),
                "options": controls["options"] | menus.options(now),
                "cannot": controls["cannot"] | now.cannot,
                "link": link_to(now, defaults, place) if has_link else None,
            }
            self._was_quick = not parts["pooled"] and time.thread_time() - started < QUICK_SECONDS
            return parts

        if self._was_quick and not is_new and now.graph.n <= LARGE_NODES:
            parts = draw()
        else:
            parts = await threads.run(pool, draw)
        if place != (self._card and self._card.place):
            own = state.experiments.get(OWN)
            self._card = None
            if place and has_card:
                self._card = await threads.run(threads.TRAINING, card_at, place, own)
        slots["lesson"] = panels.lesson_card(self._card)
        self.snapshot = now
        return self._unsent(parts) | {"slots": self._unsent(slots)}

    def while_loading(self) -> dict[str, Any]:
        """The last plots stay, and the list of graphs shows the one that is coming."""
        if "controls" not in self.sent:
            return {}
        return self._unsent(self._with(graph=self.state.graph))

    def _with(self, **settings: Any) -> dict[str, Any]:
        """The controls as last sent, with some settings changed."""
        last = self.sent["controls"]
        return {"controls": last | {"settings": last["settings"] | settings}}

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
        has = {
            "server": True,
            "seed": family,
            "skip": not family,
            "mixing": family and family.has_mixing,
        }
        names = {name: own.graph.name for name, own in state.experiments.items()}
        return {
            "live": state.live is not None,
            "options": {"graph": list((names | TITLES).items())},
            "has": [name for name, applies in (has | {"link": not unlinkable}).items() if applies],
            "cannot": {"link": unlinkable} if unlinkable else {},
        }
