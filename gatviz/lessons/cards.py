"""A place in a lesson, worked out against the live numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gatviz.core.errors import InputError
from gatviz.lessons.claims import as_shown, measured
from gatviz.lessons.lesson import PLACEHOLDER, Lesson, Moment
from gatviz.state.experiment import Experiment
from gatviz.state.fields import apply_text, missing
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import OWN, State


class Place(NamedTuple):
    lesson: Lesson
    step: int = 0
    answer: int | None = None

    @property
    def moment(self) -> Moment:
        step = self.lesson.steps[self.step]
        return step.opening if self.answer is None or step.outcome is None else step.outcome

    def checked(self) -> Place:
        steps = self.lesson.steps
        if self.step not in range(len(steps)) or (
            self.answer is not None and self.answer not in range(len(steps[self.step].choices))
        ):
            raise InputError(f"{self.lesson.title} has no such step")
        return self

    def set_up(self, state: State) -> None:
        """Put every control where this step wants it, whatever the student did before."""
        default = OWN if OWN in state.experiments else State.graph
        settings = {"graph": default} | self.moment.settings
        apply_text(state, {"graph": settings["graph"]})
        state.apply(state.defaults())
        state.live = None
        if refused := apply_text(state, settings):
            raise InputError(f"{self}: {settings[refused[0]]!r} is not a valid {refused[0]}")

    def __str__(self) -> str:
        half = "" if self.answer is None else " after the answer ([step.then])"
        if self.answer is None and self.lesson.steps[self.step].outcome:
            half = " before the answer"
        return f"{self.lesson.title}, step {self.step + 1}{half}"


@dataclass(frozen=True, eq=False)
class Card:
    place: Place
    snapshot: Snapshot
    say: list[str]  # prose and quoted numbers, alternately
    question: list[str]
    right: list[bool]  # for each choice, once the student has answered


def card_at(place: Place, own: Experiment | None = None) -> Card:
    state = State(own)
    place.set_up(state)
    snapshot, step = state.snapshot(), place.lesson.steps[place.step]
    answered = place.answer is not None
    question = card_at(place._replace(answer=None), own).question if answered else None
    try:
        for sentence in missing(snapshot).values():
            raise InputError(sentence)
        right = [when.holds(snapshot) for _, when in step.choices if answered]
        say = _quoted(place.moment.say, snapshot)
        return Card(place, snapshot, say, question or _quoted(step.question, snapshot), right)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def places(lesson: Lesson) -> Iterator[Place]:
    for k, step in enumerate(lesson.steps):
        yield from (Place(lesson, k, answer) for answer in (None, *range(len(step.choices))))


def checked_cards(lesson: Lesson, own: Experiment | None = None) -> list[Card]:
    """Every card. A claim that is false, or a question with no right answer, is an error."""
    cards = [card_at(place, own) for place in places(lesson)]
    for card in cards:
        if fault := _fault(card):
            raise InputError(f"{card.place}: {fault}")
    return cards


def _fault(card: Card) -> str | None:
    try:
        for claim in card.place.moment.claims:
            if not claim.holds(card.snapshot):
                return f"the claim {claim.text!r} is false: {measured([claim], card.snapshot)}"
    except InputError as error:
        return str(error)
    if card.right and not any(card.right):
        choices = [when for _, when in card.place.lesson.steps[card.place.step].choices]
        return f"none of the choices is right: {measured(choices, card.snapshot)}"
    return None


def _quoted(text: str, snapshot: Snapshot) -> list[str]:
    parts = PLACEHOLDER.split(text)
    parts[1::2] = [as_shown(name, snapshot) for name in parts[1::2]]
    return parts
