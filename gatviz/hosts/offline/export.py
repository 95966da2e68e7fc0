"""One HTML file that needs no server: the live page's figures and scripts, with stored values."""

import itertools
import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from bokeh.resources import Resources

from gatviz.core.atomic import check_writable, write_atomically
from gatviz.core.errors import InputError
from gatviz.hosts.offline.lessons import stored_lesson
from gatviz.hosts.offline.sheets import columns_of, compressed, sheet, sheet_key
from gatviz.hosts.offline.stops import SMALL_CELLS, Stops, candidates
from gatviz.lessons.cards import checked_cards
from gatviz.lessons.lesson import Lesson, find_lesson
from gatviz.page.markup import render
from gatviz.page.packing import pack
from gatviz.page.screen import Screen
from gatviz.page.shell import Appearance, bundle, document_head, packed_page, part_names
from gatviz.state.state import OWN, State
from gatviz.state.view import View

SMALL_MEGABYTES, LARGE_MEGABYTES = 3, 10
FIRST_GUESS = 0.55  # bytes in the file for each stored value
MOST_FRAMES = 2_500
LEAST_BYTES_PER_CELL = 6

Progress = Callable[[str], None]


def export(
    path: str | os.PathLike[str],
    graph: Any = None,
    network: Any = None,
    *,
    call: Callable[..., Any] | None = None,
    lesson: str | os.PathLike[str] | None = None,
    show: str | Iterable[str] | None = None,
    theme: str = "light",
    embed: bool = False,
    megabytes: float | None = None,
    progress: Progress | None = None,
) -> None:
    """Write the explorer as one offline file. The arguments are those of `explore`.

    megabytes  The most that the file may take: by default 3 for a small graph, else 10.
    """
    check_writable(path)
    if megabytes is not None and not megabytes > 0:
        raise InputError(f"megabytes must be above 0, not {megabytes}")
    appearance = Appearance(embed, theme, part_names(show))
    chosen = None if lesson is None else find_lesson(lesson)
    state = State.showing(graph, network, call)
    write_atomically(path, offline_page(state, appearance, chosen, megabytes, progress))


def offline_page(
    state: State,
    appearance: Appearance,
    lesson: Lesson | None = None,
    megabytes: float | None = None,
    progress: Progress | None = None,
) -> bytes:
    """The file for `state`, which is used up. It gets the finest stops that fit."""
    say = progress or (lambda text: None)
    source = state.source(progress)
    cells = len(source.member(0).graph.edges)
    limit = 1e6 * (megabytes or (SMALL_MEGABYTES if cells <= SMALL_CELLS else LARGE_MEGABYTES))
    too_large = InputError(
        f"This graph does not fit an offline file of {limit / 1e6:g} MB. "
        "Allow more with `gatviz export --megabytes`, or export part of the graph"
    )
    if cells * LEAST_BYTES_PER_CELL > limit:
        raise too_large

    state.panel = ""
    cards = checked_cards(lesson, state.subjects.get(OWN)) if lesson else []
    views = [card.view for card in cards] or [_trained_view(state, say)]
    shell = {"page": packed_page(appearance), "lesson": stored_lesson(cards, state)}
    room = limit - len(_html(appearance, compressed(pack(shell)), []))
    bytes_per_value = FIRST_GUESS
    plans = [_plan(views, stops) for stops in candidates(cells, source.members)]
    for plan in plans:
        frames = [
            len(entry["stops"]["temperature"]) * len(entry["stops"]["noise"]) for entry in plan
        ]
        values = sum(count * entry["values"] for count, entry in zip(frames, plan, strict=True))
        if plan is plans[-1] or (sum(frames) <= MOST_FRAMES and values * bytes_per_value <= room):
            sheets = _sheets(state, plan, say)
            index = shell | {"sheets": plan, "start": views[0].shown_settings()}
            page = _html(appearance, compressed(pack(index)), sheets)
            if len(page) <= limit:
                return page
            bytes_per_value = sum(map(len, sheets)) / values
    raise too_large


def _trained_view(state: State, say: Progress) -> View:
    for run in state.runs().values():
        while not run.done:
            say(f"Training: epoch {len(run.history)}")
            run.advance(1)
    return state.view()


def _plan(views: list[View], wanted: Stops) -> list[dict[str, Any]]:
    """The sheets that hold `views` and the wanted stops around them."""
    plan = {}
    for view in views:
        stops = {
            name: sorted({*values, *(other.settings[name] for other in views)})
            if name not in view.cannot
            else [view.settings[name]]
            for name, values in wanted.items()
        }
        stops["member"] = [k for k in stops["member"] if k < view.source.members]
        still = {
            name: "This file holds only this value." for name in stops if len(stops[name]) == 1
        }
        values = sum(
            column.size for column in columns_of(Screen(view, {}, always_whole=True).frame)
        )
        for member, heads in itertools.product(stops["member"], stops["heads"]):
            settings = view.settings | {"member": member, "heads": heads, "panel": ""}
            plan[sheet_key(settings)] = {
                "key": sheet_key(settings),
                "settings": settings,
                "stops": stops,
                "cannot": still | view.cannot,
                "values": values * (heads + 1) // (view.heads + 1),
            }
    return list(plan.values())


def _sheets(state: State, plan: list[dict[str, Any]], say: Progress) -> list[str]:
    sheets = []
    for k, entry in enumerate(plan):
        state.apply(entry["settings"])
        _trained_view(state, say)
        text = f"Working out the sliders' values: {k + 1} of {len(plan)}"
        stops = entry["stops"]
        sheets.append(sheet(state, stops["temperature"], stops["noise"], partial(say, text)))
    return sheets


def _html(appearance: Appearance, index: str, sheets: list[str]) -> bytes:
    (bokeh, *_) = Resources("inline", components=["bokeh"]).js_raw
    data = {"bokeh": compressed(bokeh.encode()), "index": index, "sheets": sheets}
    script = bundle("offline.js")
    return render(
        "offline", head=document_head(appearance), data=json.dumps(data), script=script
    ).encode()
