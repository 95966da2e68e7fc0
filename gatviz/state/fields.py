"""The state's fields as text, for links and lessons. People count layers and heads from 1."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gatviz.state.settings import MEAN, Edit
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import State

MAX_EDITS = 100


class Text(NamedTuple):
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str


def _number(text: str) -> float:
    value = float(text.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


def flag(text: str) -> bool:
    if text.lower() not in ("", "1", "true", "yes", "0", "false", "no"):
        raise ValueError(text)
    return text.lower() not in ("0", "false", "no")


def _position(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text) - 1


def _edits(text: str) -> tuple[Edit, ...]:
    edits: list[Edit] = []
    for item in filter(None, text.split("_")):
        match = re.fullmatch(r"(mute|cut)-(\d{1,9})-(\d{1,9})", item)
        if not match or len(edits) == MAX_EDITS:
            raise ValueError(text)
        edits.append(Edit(match[1], int(match[2]), int(match[3])))
    return tuple(dict.fromkeys(edits))


WORD, WHOLE = Text(lambda text: text.strip().lower()), Text(int)
NUMBER = Text(_number, lambda value: repr(float(value)).removesuffix(".0"))
FLAG = Text(flag, lambda value: str(int(value)))
POSITION = Text(_position, lambda value: str(value + 1))
OPTIONAL = Text(
    lambda text: _position(text) if text else None,
    lambda value: "" if value is None else POSITION.write(value),
)

AS_TEXT = {
    "graph": WORD,
    "seed": WHOLE,
    "mixing": NUMBER,
    "member": POSITION,
    "split": OPTIONAL,
    "kind": WORD,
    "heads": WHOLE,
    "skip": FLAG,
    "temperature": NUMBER,
    "noise": NUMBER,
    "layer": POSITION,
    "head": Text(
        lambda text: MEAN if WORD.read(text) == "mean" else _position(text),
        lambda value: "mean" if value == MEAN else str(value + 1),
    ),
    "focus": Text(lambda text: text or None, lambda node: node or ""),
    "edits": Text(_edits, lambda edits: "_".join("-".join(map(str, edit)) for edit in edits)),
    "heard": FLAG,
    "near": FLAG,
    "scale": WORD,
    "colour": WORD,
    "readout": POSITION,
    "relation": OPTIONAL,
    "springs": FLAG,
    "panel": WORD,
}


def apply_text(state: State, texts: Mapping[str, str]) -> list[str]:
    """Set the fields that `texts` names. Returns the names whose values were no good."""
    values, refused = {}, []
    for name in filter(texts.__contains__, AS_TEXT):
        try:
            values[name] = AS_TEXT[name].read(texts[name])
        except ValueError:
            refused.append(name)
    return refused + state.apply(values)


def missing(snapshot: Snapshot) -> dict[str, str]:
    """The fields that name something which is not there, each with a sentence that says so."""
    asked, found = snapshot.settings, {}
    if asked.focus is not None and snapshot.node is None:
        found["focus"] = f"This graph has no node “{str(asked.focus)[:80]}”."
    if asked.member >= snapshot.source.members:
        found["member"] = f"There is no graph {asked.member + 1}."
    if asked.layer > snapshot.shown_layer:
        found["layer"] = f"This network has no layer {asked.layer + 1}."
    if asked.head > snapshot.shown_head:
        found["head"] = f"This layer has no head {asked.head + 1}."
    for name in ("split", "relation"):
        if getattr(asked, name) not in (None, snapshot.shown_settings()[name]):
            found[name] = f"There is no {name} {getattr(asked, name) + 1} to choose."
    if idle := [edit for edit in asked.edits if edit not in snapshot.active]:
        found["edits"] = " ".join(dict.fromkeys(_why_idle(edit, snapshot) for edit in idle[:3]))
    return found


def _why_idle(edit: Edit, snapshot: Snapshot) -> str:
    if edit.action in snapshot.cannot:
        return snapshot.cannot[edit.action]
    if edit.action == "mute":
        return f"There is no head {edit.b + 1} in layer {edit.a + 1} to mute."
    a, b = (snapshot.graph.node_ids[k] if k < snapshot.graph.n else k for k in (edit.a, edit.b))
    return f"There is no edge between {a} and {b} to cut."


def edit_in_words(edit: Edit, snapshot: Snapshot) -> str:
    if edit.action == "mute":
        return f"Muted head {edit.b + 1}" + f" of layer {edit.a + 1}" * (len(snapshot.layers) > 1)
    titles = snapshot.experiment.titles
    return f"Cut the edge between {titles[edit.a]} and {titles[edit.b]}"
