"""Reading a lesson from TOML. The format is described in docs/teaching.md."""

import os
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from gatviz.core.errors import InputError
from gatviz.lessons.claims import Claim
from gatviz.lessons.facts import fact_named
from gatviz.state.fields import AS_TEXT

# Anything in braces that could be meant as a fact. A set, such as {1, 2} or {i, j}, is left alone.
PLACEHOLDER = re.compile(r"\{\s*([^\W\d][^{},]*?)\s*\}")


@dataclass(frozen=True)
class Moment:
    """Settings, as in a link; what to say about them; and what must be true of them."""

    settings: dict[str, str]
    say: str
    claims: tuple[Claim, ...]
    invites: tuple[str, ...] = ()  # the settings that the text asks the student to change


@dataclass(frozen=True)
class Step:
    opening: Moment
    question: str = ""
    choices: tuple[tuple[str, Claim], ...] = ()  # an answer, and when it is the right one
    outcome: Moment | None = None  # shown once the student has chosen


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    title: str
    steps: tuple[Step, ...]


@cache
def built_in_lessons() -> dict[str, Lesson]:
    lessons = map(_read, sorted(Path(__file__).parent.glob("*.toml")))
    return {lesson.name: lesson for lesson in lessons}


def find_lesson(source: str | os.PathLike[str]) -> Lesson:
    """A built-in lesson by name, or a lecturer's file."""
    if lesson := built_in_lessons().get(str(source).lower()):
        return lesson
    if not Path(source).is_file():
        raise InputError(f"{source} is neither a file nor one of: {', '.join(built_in_lessons())}")
    return _read(Path(source))


def _read(path: Path) -> Lesson:
    place = path.name
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _expect(table, {"title": str, "step": list}, required=("title", "step"))
        steps: list[Step] = []
        settings: dict[str, str] = {}
        for number, step_table in enumerate(table["step"], 1):
            place = f"{path.name}, step {number}"
            steps.append(_step(step_table, settings))
            settings = (steps[-1].outcome or steps[-1].opening).settings
    except UnicodeError as error:
        raise InputError(f"{place}: save it as UTF-8 text") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{place}: {error}") from error
    return Lesson(re.sub(r"^\d+-", "", path.stem).lower(), table["title"], tuple(steps))


_NOUNS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "a table"}
_MOMENT: dict[str, type] = {"set": dict, "say": str, "claims": list, "invites": list}


def _step(table: Any, inherited: dict[str, str]) -> Step:
    asks = isinstance(table, dict) and bool({"ask", "choices", "then"} & table.keys())
    required = ("say", "ask", "choices", "then") if asks else ("say",)
    _expect(table, _MOMENT | {"ask": str, "choices": dict, "then": dict}, required)
    opening = _moment(table, inherited)
    if not asks:
        return Step(opening)
    _expect(table["then"], _MOMENT, required=("say",))
    choices = tuple((text, Claim(str(when))) for text, when in table["choices"].items())
    return Step(opening, _prose(table["ask"]), choices, _moment(table["then"], opening.settings))


def _moment(table: dict[str, Any], inherited: dict[str, str]) -> Moment:
    changes = {name.lower(): str(value) for name, value in table.get("set", {}).items()}
    invites = tuple(str(name).lower() for name in table.get("invites", ()))
    if unknown := {*changes, *invites} - AS_TEXT.keys():
        raise InputError(f"there is no setting {min(unknown)!r}; choose from {', '.join(AS_TEXT)}")
    settings = changes if "graph" in changes else inherited | changes  # a new graph starts afresh
    claims = tuple(Claim(str(claim)) for claim in table.get("claims", ()))
    return Moment(settings, _prose(table["say"]), claims, invites)


def _prose(text: str) -> str:
    for name in PLACEHOLDER.findall(text):
        fact_named(name)
    return text


def _expect(table: Any, types: dict[str, type], required: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise InputError("expected a [[step]] table")
    for key in required:
        if not table.get(key):
            raise InputError(f"{key!r} is missing")
    for key, value in table.items():
        if key not in types:
            raise InputError(f"there is no key {key!r}; choose from {', '.join(types)}")
        if not isinstance(value, types[key]):
            raise InputError(f"{key!r} must be {_NOUNS[types[key]]}")
