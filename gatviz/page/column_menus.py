"""An upload's first rows with a role menu above each column, and what a change of role means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gatviz.core.arrays import dense
from gatviz.core.errors import InputError, one_line
from gatviz.data.choices import NODE_ROLES, Choices, Ref
from gatviz.data.files import names
from gatviz.data.files.columns import UNUSED, Column, Frame, as_text

ROWS = 4
FIRST, LAST = 30, 10  # columns; those between are shown only if they have a role of their own
EDGE_MENU = {"source": "Source", "target": "Target", UNUSED: "Unused"}
NODE_MENU = {
    **{"id": "Id", "label": "Label", "features": "Feature", "names": "Name"},
    **{"x": "Position x", "y": "Position y", "positions": "Position", "split": "Split"},
    UNUSED: "Unused",
}
PAIRS = {"ends": ("source", "target"), "positions": ("x", "y")}


class Shown(NamedTuple):
    ref: Ref
    name: str
    role: str  # "" if the reading stopped before it had one
    why: str  # it is unused
    is_vector: bool
    cells: list[str]


class Excerpt(NamedTuple):
    """What the page keeps of a table: its first rows, and the role of each column."""

    name: str
    holds: str
    rows: int
    has_header: bool | None  # None if that is in doubt
    columns: list[Shown]
    hidden: int  # columns
    features: list[Ref]

    def menu(self, column: Shown) -> dict[str, str]:
        if self.holds == "edges":
            return {"direction": "Direction"} if column.role == "direction" else EDGE_MENU
        unfit = ("id", "names", "x", "y") if column.is_vector else ("positions",)
        return {k: text for k, text in NODE_MENU.items() if k not in unfit or k == column.role}


def excerpt_of(frame: Frame, choices: Choices) -> Excerpt:
    # A reading that fails leaves columns without roles. The user's own choices still show.
    asked = dict.fromkeys(choices.kept, "features") | dict.fromkeys(choices.dropped, UNUSED)
    if frame.holds == "edges":
        asked = dict(zip(choices.ends or (), PAIRS["ends"], strict=False))
    else:
        refs = {role: getattr(choices, role) for role in ("id", "label", "names")}
        asked |= {ref: role for role, ref in refs.items() if ref is not None and ref is not False}
        if isinstance(choices.positions, tuple):
            asked |= dict(zip(choices.positions, PAIRS["positions"], strict=True))
    has_ends = any(column.role == "source" for column in frame.columns)
    shown = [
        Shown(
            column.ref,
            "" if names.is_index(column.name) else column.name,
            asked.get(column.ref) or column.role or (UNUSED if has_ends else ""),
            column.why,
            column.is_vector,
            _first_cells(column),
        )
        for k, column in enumerate(frame.columns)
        if not FIRST <= k < len(frame.columns) - LAST
        or column.role not in ("", "features", UNUSED)
        or column.ref in asked
    ]
    features = [column.ref for column in frame.columns if column.role == "features"]
    has_header = None if frame.header_in_doubt else frame.has_header
    hidden = len(frame.columns) - len(shown)
    return Excerpt(frame.name, frame.holds, frame.n, has_header, shown, hidden, features)


def _first_cells(column: Column) -> list[str]:
    if column.is_vector:
        more = ", …" * (column.values.shape[1] > 3)
        rows = dense(column.values[:ROWS, :3])
        return [", ".join(f"{value:.3g}" for value in row) + more for row in rows]
    return [one_line(text, 40) for text in as_text(column.values[:ROWS]).tolist()]


def changed(choices: Choices, excerpts: Sequence[Excerpt], change: dict[str, Any]) -> Choices:
    """The choices after one use of a menu or button. `change` is what the browser sent."""
    what, value = change["what"], change["value"]
    excerpt = next((excerpt for excerpt in excerpts if excerpt.holds == change.get("holds")), None)
    column = excerpt and next((c for c in excerpt.columns if c.ref == change.get("column")), None)
    if what == "role" and excerpt and column and value in excerpt.menu(column):
        return _with_role(choices, excerpt, column, value)
    if what == "header" and excerpt and isinstance(value, bool):
        # That table's columns are now called something else.
        if excerpt.holds == "edges":
            return replace(choices, header=(value, choices.headers[1]), ends=None)
        unchosen: dict[str, Any] = dict.fromkeys(("id", *NODE_ROLES)) | {"kept": (), "dropped": ()}
        return replace(choices, header=(choices.headers[0], value), **unchosen)
    kinds = {"directed": bool, "decimal": str, "split": int, "node_table": str}
    if what in kinds and (value is None or type(value) is kinds[what]):
        setting: dict[str, Any] = {what: value}
        return replace(choices, **setting)
    if what == "reset":
        return Choices()
    raise InputError("That menu was for other files. Choose again")


def _with_role(choices: Choices, excerpt: Excerpt, column: Shown, role: str) -> Choices:
    ref, old = column.ref, column.role
    changes: dict[str, Any] = {}
    if excerpt.holds != "edges":
        for option, wanted in (("kept", "features"), ("dropped", UNUSED)):
            others = tuple(other for other in getattr(choices, option) if other != ref)
            changes[option] = others + (ref,) * (role == wanted)
    if old in ("id", "label", "names", "positions", "split"):
        changes[old] = None if old == "id" else False
    for option, halves in PAIRS.items():
        holder: dict[str, Ref | None] = {c.role: c.ref for c in excerpt.columns if c.role in halves}
        if role in halves:
            # Whichever column had this half takes over the other, if that was given up for it.
            holder |= {old: holder.get(role), role: ref} if old != role else {}
            changes[option] = tuple(holder.get(half) for half in halves)
        elif old in halves:
            left = tuple(None if half == old else holder.get(half) for half in halves)
            changes[option] = False if option == "positions" else left
    if role in ("id", "label", "names", "positions", "split"):
        changes[role] = str(ref) if role == "split" else ref  # a number would mean which split
    return replace(choices, **changes)


def unpaired(choices: Choices) -> str:
    """What to ask for when one of two columns that go together has been chosen."""
    for option, halves in PAIRS.items():
        pair = getattr(choices, option)
        if isinstance(pair, tuple) and None in pair:
            lacking = halves[pair.index(None)]
            return f"Now choose the column for “{(EDGE_MENU | NODE_MENU)[lacking]}”."
    return ""


def load_call(edges: str, nodes: str | None, choices: Choices, excerpts: Sequence[Excerpt]) -> str:
    """The Python that reads these files in the same way."""
    options = ({"nodes": nodes} if nodes else {}) | choices.given()
    options.pop("node_table", None)
    if any([options.pop("kept", ()), options.pop("dropped", ())]):
        options["features"] = [ref for excerpt in excerpts for ref in excerpt.features]
    if "header" in options and not any(excerpt.holds == "nodes" for excerpt in excerpts):
        options["header"] = choices.headers[0]
    arguments = [repr(edges), *(f"{name}={value!r}" for name, value in options.items())]
    return f"gatviz.load({', '.join(arguments)})"
