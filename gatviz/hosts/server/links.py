"""The URL's query holds the whole view."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from gatviz.data.scenes import FAMILIES
from gatviz.lessons.cards import Place
from gatviz.lessons.lesson import Lesson
from gatviz.page.shell import Appearance, part_names
from gatviz.state.fields import AS_TEXT, POSITION, apply_text, flag
from gatviz.state.settings import SLIDERS
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import UPLOAD, State

ALWAYS = ("graph", "kind", "heads", "layer", "head")
QUOTED_LETTERS = 40
UPLOAD_IS_GONE = "An upload lasts only as long as its page. Drop the files here again."


def open_link(
    query: Mapping[str, str], state: State, lessons: Mapping[str, Lesson], place: Place | None
) -> tuple[Appearance, Place | None, str]:
    """Set `state` from a query. A bad value falls back alone, and the notice names it."""
    query = {name.lower(): text for name, text in query.items()}
    appearance, refused = Appearance(), []
    readers: dict[str, Any] = {"embed": flag, "theme": str.lower, "show": part_names}
    for name in filter(query.__contains__, readers):
        try:
            appearance = replace(appearance, **{name: readers[name](query[name])})
        except ValueError:
            refused.append(name)

    if "lesson" in query or "graph" in query:  # a link to a view is not the server's opening lesson
        place = _place(query, lessons, refused)
    if place:
        place.set_up(state)
    refused += apply_text(state, query)
    if query.get("graph") == UPLOAD:
        return appearance, place, UPLOAD_IS_GONE
    quoted = ", ".join(f"{name}={query[name][:QUOTED_LETTERS]}" for name in refused)
    return appearance, place, quoted and f"Ignored in the link, because not valid: {quoted}"


def _place(
    query: Mapping[str, str], lessons: Mapping[str, Lesson], refused: list[str]
) -> Place | None:
    name = query.get("lesson", "").lower()
    numbered = {str(k): lesson for k, lesson in enumerate(lessons.values(), 1)}
    lesson = lessons.get(name) or numbered.get(name)
    if lesson is None:
        refused += ["lesson"] if name else []
        return None
    place = Place(lesson)
    for field in filter(query.__contains__, ("step", "answer")):
        try:
            place = place._replace(**{field: POSITION.read(query[field])}).checked()
        except ValueError:
            refused.append(field)
    return place


def link_to(snapshot: Snapshot, defaults: Mapping[str, Any], place: Place | None) -> str:
    """The query for a view. The browser adds its appearance and, as they move, T and σ."""
    focus = None if snapshot.node is None else snapshot.graph.node_ids[snapshot.node]
    values = snapshot.settings._asdict() | {
        "edits": snapshot.active,
        "focus": focus,
        "layer": snapshot.shown_layer,
        "head": snapshot.shown_head,
    }
    always = (*ALWAYS, "seed") if values["graph"] in FAMILIES else ALWAYS
    query = {
        name: text.write(values[name])
        for name, text in AS_TEXT.items()
        if name not in SLIDERS
        # A lesson's step has defaults of its own, which every value must be able to override.
        if (place and (name, values[name]) != ("near", None))
        or name in always
        or values[name] != defaults[name]
    }
    if place:
        query |= {"lesson": place.lesson.name, "step": POSITION.write(place.step)}
        query |= {} if place.answer is None else {"answer": POSITION.write(place.answer)}
    return urlencode(query)
