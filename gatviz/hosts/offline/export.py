"""One HTML file that needs no server: the live page's figures and scripts, with stored values."""

import itertools
import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from bokeh.resources import Resources

from gatviz.core.atomic import check_writable, write_atomically
from gatviz.core.errors import InputError, Progress
from gatviz.hosts.offline import sheets
from gatviz.hosts.offline.lessons import stored_lesson
from gatviz.hosts.offline.stops import SMALL_CELLS, Stops, candidates
from gatviz.lessons.cards import Place, checked_cards
from gatviz.lessons.lesson import find_lesson
from gatviz.page.markup import render
from gatviz.page.menus import abilities
from gatviz.page.packing import pack
from gatviz.page.scripts import inline_import_map
from gatviz.page.shell import Appearance, document_head, packed_page, part_names
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import KINDS, OWN, State

SMALL_MEGABYTES, LARGE_MEGABYTES = 3, 10
PICTURES = (".pdf", ".svg", ".png", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp", ".gif")
WITHOUT_A_SERVER = ("layers", "heads", "temperature", "noise")
FIRST_GUESS = 0.55  # bytes in the file for each stored value
MOST_FRAMES = 2_500
LEAST_BYTES_PER_CELL = 6


def export(
    path: str | os.PathLike[str],
    graph: Any = None,
    network: Any = None,
    *,
    call: Callable[..., Any] | None = None,
    output: str | None = None,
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
    if Path(path).suffix.lower() in PICTURES:
        raise InputError(
            f"export writes a web page, so {Path(path).name} should end in .html. For a figure, "
            "use gatviz.plot_graph, gatviz.plot_matrix or the command `gatviz plot`"
        )
    if megabytes is not None and not megabytes > 0:
        raise InputError(f"megabytes must be above 0, not {megabytes}")
    appearance = Appearance(embed, theme, part_names(show))
    place = None if lesson is None else Place(find_lesson(lesson))
    state = State.showing(graph, network, call=call, output=output)
    write_atomically(path, offline_page(state, appearance, place, megabytes, progress))


def offline_page(
    state: State,
    appearance: Appearance,
    place: Place | None = None,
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
    cards = checked_cards(place.lesson, state.experiments.get(OWN)) if place else []
    snapshots = [card.snapshot for card in cards] or [_trained(state, say)]
    start = next((k for k, card in enumerate(cards) if card.place == place), 0)
    shell = {
        "card": start,
        "fields": sheets.SHEET_FIELDS,
        "sameNodes": source.has_same_nodes,
        "page": packed_page(appearance),
        "lesson": stored_lesson(cards, snapshots),
    }
    room = limit - len(_html(appearance, shell, []))
    bytes_per_value = FIRST_GUESS
    plans = [_plan(snapshots, stops) for stops in candidates(cells, source.members)]
    for plan in plans:
        frames = [len(each["stops"]["temperature"]) * len(each["stops"]["noise"]) for each in plan]
        values = sum(count * entry["values"] for count, entry in zip(frames, plan, strict=True))
        if plan is plans[-1] or (sum(frames) <= MOST_FRAMES and values * bytes_per_value <= room):
            stored = _sheets(state, plan, say)
            index = shell | {"sheets": plan, "start": snapshots[start].shown_settings()}
            page = _html(appearance, index, stored)
            if len(page) <= limit:
                return page
            bytes_per_value = sum(map(len, stored)) / values
    raise too_large


def _trained(state: State, say: Progress) -> Snapshot:
    for run in state.runs().values():
        while not run.done:
            say(f"Training: epoch {len(run.history)}")
            run.advance(1)
    return state.snapshot()


def _plan(snapshots: list[Snapshot], wanted: Stops) -> list[dict[str, Any]]:
    """The sheets that hold `snapshots` and the wanted stops around them."""
    plan = {}
    for snapshot in snapshots:
        own = snapshot.settings._asdict()
        # The lookup scene's caption asks the student to switch kinds.
        offered = wanted | {"kind": KINDS if own["graph"] == "lookup" else []}
        stops = {
            name: [own[name]]
            if name in snapshot.cannot
            else sorted({*values, *(getattr(other.settings, name) for other in snapshots)})
            for name, values in offered.items()
        }
        stops["member"] = [k for k in stops["member"] if k < snapshot.source.members]
        still = {
            name: "This file holds only this value." for name in stops if len(stops[name]) == 1
        }
        values = sum(k.size for k in sheets.columns_of(sheets.fixed_and_moving(snapshot)[1]))
        for member, kind, heads in itertools.product(
            stops["member"], stops["kind"], stops["heads"]
        ):
            settings = own | {"member": member, "kind": kind, "heads": heads, "panel": ""}
            plan[sheets.sheet_key(settings)] = {
                "key": sheets.sheet_key(settings),
                "settings": settings,
                "stops": stops,
                "cannot": still | snapshot.cannot,
                "has": [name for name in abilities(snapshot) if name in WITHOUT_A_SERVER],
                "values": values * (heads + 1) // (own["heads"] + 1),
            }
    return list(plan.values())


def _sheets(state: State, plan: list[dict[str, Any]], say: Progress) -> list[str]:
    stored = []
    for k, entry in enumerate(plan):
        state.apply(entry["settings"])
        _trained(state, say)
        text = f"Working out the sliders' values: {k + 1} of {len(plan)}"
        stops = entry["stops"]
        stored.append(sheets.sheet(state, stops["temperature"], stops["noise"], partial(say, text)))
    return stored


def _html(appearance: Appearance, index: dict[str, Any], stored: list[str]) -> bytes:
    (bokeh, *_) = Resources("inline", components=["bokeh"]).js_raw
    packed = {"bokeh": bokeh.encode(), "index": pack(index)}
    data = {name: sheets.compressed(part) for name, part in packed.items()} | {"sheets": stored}
    head, imports = document_head(appearance), json.dumps(inline_import_map())
    return render("offline", head=head, imports=imports, data=json.dumps(data)).encode()
