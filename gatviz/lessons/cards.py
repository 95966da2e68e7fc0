"""A place in a lesson, worked out against the live numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gatviz.core.errors import InputError
from gatviz.lessons.facts import fact_named, measure
from gatviz.lessons.lesson import PLACEHOLDER, Lesson, Moment
from gatviz.state.fields import apply_text
from gatviz.state.state import OWN, State
from gatviz.state.subject import Subject
from gatviz.state.view import View


class Place(NamedTuple):
    lesson: Lesson
    step: int = 0
    answer: int | None = None

    @property
    def moment(self) -> Moment:
        step = self.lesson.steps[self.step]
        return step.opening if self.answer is None or step.outcome is None else step.outcome

    def checked(self) -> "Place":
        steps = self.lesson.steps
        if self.step not in range(len(steps)) or (
            self.answer is not None and self.answer not in range(len(steps[self.step].choices))
        ):
            raise InputError(f"{self.lesson.title} has no such step")
        return self

    def set_up(self, state: State) -> None:
        """Put every control where this step wants it, whatever the student did before."""
        settings = {"graph": OWN if OWN in state.subjects else State.graph} | self.moment.settings
        apply_text(state, {"graph": settings["graph"]})
        state.apply(state.defaults())
        state.live = None
        if refused := apply_text(state, settings):
            raise InputError(f"{self}: {settings[refused[0]]!r} is not a valid {refused[0]}")

    def __str__(self) -> str:
        return f"{self.lesson.title}, step {self.step + 1}"


@dataclass(frozen=True, eq=False)
class Card:
    place: Place
    view: View
    say: list[str]  # prose and quoted numbers, alternately
    question: list[str]
    right: list[bool]  # for each choice, once the student has answered


def card_at(place: Place, own: Subject | None = None) -> Card:
    state = State(own)
    place.set_up(state)
    view, step = state.view(), place.lesson.steps[place.step]
    if view.focus is not None and view.node is None:
        raise InputError(f"{place}: the graph has no node {view.focus!r}")
    answered = place.answer is not None
    return Card(
        place,
        view,
        _quoted(place.moment.say, view),
        card_at(place._replace(answer=None), own).question
        if answered
        else _quoted(step.question, view),
        [when.holds(view) for _, when in step.choices if answered],
    )


def places(lesson: Lesson) -> Iterator[Place]:
    for k, step in enumerate(lesson.steps):
        yield from (Place(lesson, k, answer) for answer in (None, *range(len(step.choices))))


def checked_cards(lesson: Lesson, own: Subject | None = None) -> list[Card]:
    """Every card. A claim that is false, or a question with no right answer, is an error."""
    cards = [card_at(place, own) for place in places(lesson)]
    for card in cards:
        for claim in card.place.moment.claims:
            if not claim.holds(card.view):
                raise InputError(f"{card.place}: the claim {claim.text!r} is false")
        if card.right and not any(card.right):
            raise InputError(f"{card.place}: none of the choices is right")
    return cards


def _quoted(text: str, view: View) -> list[str]:
    parts = PLACEHOLDER.split(text)
    parts[1::2] = [fact_named(name).format.format(measure(name, view)) for name in parts[1::2]]
    return parts
