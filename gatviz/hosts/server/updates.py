"""What one browser has been sent, and so which parts of the page it still needs."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gatviz.core.network import Network
from gatviz.data.built_in import TITLES
from gatviz.data.scenes import FAMILIES
from gatviz.hosts.server import remote, threads
from gatviz.hosts.server.links import link_to
from gatviz.layout.pooling import Box
from gatviz.lessons.cards import Card, Place, card_at
from gatviz.lessons.lesson import Lesson
from gatviz.page import menus, panels
from gatviz.page.constants import MOST_NODES
from gatviz.page.curves import curves
from gatviz.page.markup import render
from gatviz.page.parts import Parts, html_parts, plot_parts, preview_parts
from gatviz.state import questions
from gatviz.state.runs import Run
from gatviz.state.settings import SLIDERS
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import OWN, UPLOAD, State

LARGE_NODES = 1_000
SLOW_SIZE = 200_000  # nodes plus edges; such frames must not fill the threads that others need


class Updates:
    def __init__(self, state: State, lessons: Mapping[str, Lesson], linkable: bool) -> None:
        self.state, self.lessons, self.linkable = state, lessons, linkable
        self.boxes: dict[str, Box] = {}  # where each plot of a large graph is zoomed to
        self.snapshot: Snapshot | None = None  # the last one that was drawn in full
        self.sent: dict[str, Any] = {}
        self.is_partial = False  # a drag has left predictions or baselines for later
        self.pending: Callable[[Snapshot], object] | None = None  # what the open panel waits for
        self._card: Card | None = None
        self._live: tuple[Run, int] | None = None  # with its epochs, at the last snapshot
        self._pool: ThreadPoolExecutor | None = None  # None where a thread would cost more

    async def next(self, place: Place | None, playing: bool, has_card: bool) -> Parts:
        """The state is read before the first `await`, so that all parts are of one moment."""
        state, last = self.state, self.snapshot
        self._live, now = self._live_now(), state.snapshot(wait=False)
        subject = now.source, now.settings.member
        is_new = last is None or (last.source, last.settings.member) != subject
        if is_new:
            self.boxes = {}
        slots, controls, boxes = self._slots(playing), self._controls(), dict(self.boxes)
        has_link, defaults = self.linkable and now.settings.graph != UPLOAD, state.defaults()
        self._pool = _pool_for(now)

        def draw() -> Parts:
            parts = self._draw(now, None if is_new else last, boxes)
            parts["controls"] = controls | {
                "settings": now.shown_settings(),
                "members": now.source.members,
                "has": controls["has"] + menus.abilities(now),
                "options": controls["options"] | menus.options(now),
                "cannot": controls["cannot"] | now.cannot,
                "link": link_to(now, defaults, place) if has_link else None,
            }
            return parts

        # Even a small graph may have to be laid out when it is new.
        parts = await _run(self._pool or (threads.FRAMES if is_new else None), draw)
        if place != (self._card and self._card.place):
            own = state.experiments.get(OWN)
            self._card = None
            if place and has_card:
                self._card = await threads.run(threads.TRAINING, card_at, place, own)
        parts["slots"] |= slots | {"lesson": panels.lesson_card(self._card)}
        self.snapshot = now
        return self._unsent(parts)

    async def after_drag(self) -> Parts:
        """The same as `next`, when T and σ are all that has changed since then."""
        last, boxes = self.snapshot, dict(self.boxes)
        assert last is not None
        sliders = {name: getattr(self.state, name) for name in SLIDERS}
        moved = last.at(**sliders)
        now = last if moved.settings == last.settings else moved

        def draw() -> Parts:
            can_preview = now is not last and last.graph.n > MOST_NODES
            if can_preview and (preview := preview_parts(now, last, boxes)):
                self.is_partial = True
                return preview
            parts = self._draw(now, last, boxes)
            self.snapshot = now
            return parts

        controls = self._with(**sliders)  # first, since a new browser may clear `sent` meanwhile
        return self._unsent(await _run(self._pool, draw) | {"controls": controls})

    @property
    def has_missed_live_training(self) -> bool:
        """Another view of the same state may train it, and that changes no field."""
        return self._live != self._live_now()

    def _live_now(self) -> tuple[Run, int] | None:
        live = self.state.live
        return (live, len(live.history)) if live else None

    def _draw(self, now: Snapshot, last: Snapshot | None, boxes: dict[str, Box]) -> Parts:
        # On a large graph the baselines take as long as the plots, so after a new σ they follow.
        has_new_noise = last is not None and last.settings.noise != now.settings.noise
        with_baselines = not (has_new_noise and now.graph.n > LARGE_NODES and now.baselines)
        pending = questions.pending(now) if now.settings.panel else None
        parts = plot_parts(now, boxes) | {"slots": html_parts(now, with_baselines)}
        self.is_partial, self.pending = not with_baselines, pending
        return parts

    def while_loading(self) -> dict[str, Any]:
        """The last plots stay, and the list of graphs shows the one that is coming."""
        if "controls" not in self.sent:
            return {}
        return self._unsent({"controls": self._with(graph=self.state.graph)})

    def _with(self, **settings: Any) -> dict[str, Any]:
        """The controls as last sent, with some settings changed."""
        last = self.sent["controls"]
        return last | {"settings": last["settings"] | settings}

    def _unsent(self, parts: dict[str, Any]) -> dict[str, Any]:
        def is_sent(name: str, part: Any) -> bool:
            compares = isinstance(part, str) or name == "controls"
            return name in self.sent and (
                self.sent[name] == part if compares else self.sent[name] is part
            )

        def new(found: Parts) -> Parts:
            unsent = {name: part for name, part in found.items() if not is_sent(name, part)}
            self.sent |= unsent
            return unsent

        slots = parts.pop("slots", {})
        return new(parts) | {"slots": new(slots)}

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
        has = {"server": True, "seed": family, "skip": not family, "link": not unlinkable}
        has["mixing"] = family and family.has_mixing
        names = {name: own.graph.name for name, own in state.experiments.items()}
        return {
            "live": state.live is not None,
            "options": {"graph": list((names | TITLES).items())},
            "has": [name for name, applies in has.items() if applies],
            "cannot": {"link": unlinkable} if unlinkable else {},
        }


def _pool_for(snapshot: Snapshot) -> ThreadPoolExecutor | None:
    graph = snapshot.source.graph
    if remote.is_small(graph) and isinstance(snapshot.own_model, Network | None):
        return None
    is_slow = graph.edge_index.shape[1] + graph.n > SLOW_SIZE
    return threads.LARGE_FRAMES if is_slow else threads.FRAMES


async def _run(pool: ThreadPoolExecutor | None, draw: Callable[[], Parts]) -> Parts:
    return await threads.run(pool, draw) if pool else draw()
