"""A lesson's cards, and the side panels that its steps open, for the offline file."""

from typing import Any

from gatviz.data.built_in import TITLES
from gatviz.hosts.offline.sheets import SHEET_FIELDS
from gatviz.lessons.cards import Card
from gatviz.page import panels
from gatviz.page.markup import render
from gatviz.page.matters import matters
from gatviz.state.state import State

PANEL_FIELDS = (*SHEET_FIELDS, "temperature", "noise", "layer", "head", "panel")
EVERY_NODE_UP_TO = 64


def stored_lesson(cards: list[Card], state: State) -> dict[str, Any]:
    stored: dict[tuple, dict[str, Any]] = {}
    for card in cards:
        settings = card.snapshot.shown_settings()
        key = tuple(settings[name] for name in PANEL_FIELDS)
        entry = stored.setdefault(key, {"key": key, "html": {}})
        entry["html"] |= _panel_by_focus(card, state)
    return {
        "fields": PANEL_FIELDS,
        "panels": list(stored.values()),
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


def _panel_by_focus(card: Card, state: State) -> dict[str, str]:
    snapshot, panel = card.snapshot, card.snapshot.settings.panel
    if panel == "matters":
        return {"any": matters(snapshot)}
    # The arithmetic lists raw features, which stay out of the file unless they are public.
    if panel != "arithmetic" or snapshot.settings.graph not in TITLES:
        return {}
    state.apply(snapshot.settings._asdict())
    html = {}
    for state.focus in (
        [None, *range(snapshot.graph.n)]
        if snapshot.graph.n <= EVERY_NODE_UP_TO
        else [snapshot.node]
    ):
        html["null" if state.focus is None else str(state.focus)] = panels.arithmetic(
            state.snapshot()
        )
    return html
