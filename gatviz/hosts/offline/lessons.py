"""For the offline file: a lesson's cards, and the side panels at the settings that it opens."""

from collections.abc import Callable, Iterable
from typing import Any

from gatviz.analysis.effects import Cutter
from gatviz.data.built_in import TITLES
from gatviz.hosts.offline.sheets import SHEET_FIELDS
from gatviz.hosts.offline.stops import MOST_MEMBERS, SMALL_CELLS
from gatviz.lessons.cards import Card
from gatviz.page import panels
from gatviz.page.markup import render
from gatviz.page.matters import matters
from gatviz.page.why import why_panel
from gatviz.state import questions
from gatviz.state.snapshot import Snapshot

WHY_FIELDS = (*SHEET_FIELDS, "temperature", "noise", "panel")
PANEL_FIELDS = (*WHY_FIELDS, "layer", "head")
EVERY_NODE_UP_TO, WHY_NODES = 64, 200


def stored_lesson(cards: list[Card], snapshots: list[Snapshot]) -> dict[str, Any]:
    """`snapshots` are those of the cards or, with no lesson, the one that the file opens with."""
    stored: dict[tuple, dict[str, Any]] = {}
    for snapshot in [*snapshots, *_with_why(snapshots)]:
        fields = WHY_FIELDS if snapshot.settings.panel == "whatif" else PANEL_FIELDS
        settings = snapshot.shown_settings()
        key = tuple(settings[name] for name in fields)
        entry = stored.setdefault(key, {"fields": fields, "key": key, "html": {}})
        entry["html"] |= _panel_by_focus(snapshot, entry["html"])
    return {
        "panels": [entry for entry in stored.values() if entry["html"]],
        "ending": render("ending", lesson=cards[0].place.lesson) if cards else "",
        "cards": [
            {
                "place": card.place[1:],
                "html": panels.lesson_card(card),
                "settings": card.snapshot.shown_settings(),
            }
            for card in cards
        ],
    }


def _is_small(snapshot: Snapshot) -> bool:
    """Whether every node can be explained. A model with no receptive field runs once a cut."""
    graph = snapshot.graph
    if graph.n > WHY_NODES or len(graph.edges) > SMALL_CELLS:
        return False
    if graph.n <= EVERY_NODE_UP_TO or snapshot.trace.per_graph or "cut" in snapshot.cannot:
        return True
    cutter = Cutter(snapshot.model, snapshot.trace, snapshot.conditions, snapshot.features)
    first = 0 if snapshot.prediction is None else int(snapshot.prediction.covered.argmax())
    return cutter.field(first) is not None


def _with_why(snapshots: list[Snapshot]) -> list[Snapshot]:
    """The panel “Why?” for each small graph and, if whole graphs are predicted, each member."""
    found = []
    for snapshot in filter(_is_small, snapshots):
        found.append(snapshot.at(panel="whatif"))
        if snapshot.trace.per_graph:
            members = range(min(snapshot.source.members, MOST_MEMBERS))
            found += [found[-1].at(member=member) for member in members]
    return found


def _panel_by_focus(snapshot: Snapshot, known: dict[str, str]) -> dict[str, str]:
    def each(panel: Callable[[Snapshot], str], nodes: Iterable[int | None]) -> dict[str, str]:
        keys = {"null" if node is None else str(node): node for node in nodes}
        return {k: panel(snapshot.at(focus=v)) for k, v in keys.items() if k not in known}

    panel, every_node = snapshot.settings.panel, [None, *range(snapshot.graph.n)]
    if panel == "matters" or (panel == "whatif" and snapshot.trace.per_graph):
        return {"any": _measured(snapshot)}
    if panel == "whatif":
        return each(_measured, every_node if _is_small(snapshot) else [snapshot.node])
    # The arithmetic lists raw features, which stay out of the file unless they are public.
    if panel == "arithmetic" and snapshot.settings.graph in TITLES:
        is_few = snapshot.graph.n <= EVERY_NODE_UP_TO
        return each(panels.arithmetic, every_node if is_few else [snapshot.node])
    return {}


def _measured(snapshot: Snapshot) -> str:
    while step := questions.pending(snapshot):
        step(snapshot)
    return matters(snapshot) if snapshot.settings.panel == "matters" else why_panel(snapshot)
