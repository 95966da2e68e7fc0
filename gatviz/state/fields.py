"""The state's fields as text, for links and lessons. People count layers and heads from 1."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gatviz.state.state import State
from gatviz.state.view import MEAN, Edit

MAX_EDITS = 100


class Text(NamedTuple):
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str


def _number(text: str) -> float:
    value = float(text.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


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
POSITION = Text(_position, lambda value: str(value + 1))

AS_TEXT = {
    "graph": WORD,
    "seed": WHOLE,
    "mixing": NUMBER,
    "member": POSITION,
    "kind": WORD,
    "heads": WHOLE,
    "temperature": NUMBER,
    "noise": NUMBER,
    "layer": POSITION,
    "head": Text(
        lambda text: MEAN if WORD.read(text) == "mean" else _position(text),
        lambda value: "mean" if value == MEAN else str(value + 1),
    ),
    "focus": Text(lambda text: text or None, lambda node: node or ""),
    "edits": Text(_edits, lambda edits: "_".join("-".join(map(str, edit)) for edit in edits)),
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
