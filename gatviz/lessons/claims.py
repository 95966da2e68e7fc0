"""Comparisons between facts, such as "accuracy > plain_mean + 10%". Nothing is ever evaluated."""

import operator
import re
from dataclasses import dataclass

from gatviz.core.errors import InputError
from gatviz.lessons.facts import NAME, fact_named, measure
from gatviz.state.snapshot import Snapshot

COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_SIGN = f"({'|'.join(COMPARISONS)})"
_TERM = rf"([+-]?)\s*({NAME}|\d*\.?\d+%?)\s*"


@dataclass(frozen=True)
class Claim:
    """Sums joined by comparison signs. A chain, a < b < c, claims every link."""

    text: str

    def __post_init__(self) -> None:
        sides = re.split(_SIGN, self.text)[::2]
        well_formed = (re.fullmatch(rf"\s*{_TERM}(?:(?=[+-]){_TERM})*", side) for side in sides)
        if len(sides) < 2 or not all(well_formed):
            raise InputError(f'{self.text!r} is not a comparison such as "accuracy > 80%"')
        for name in re.findall(NAME, self.text):
            fact_named(name)

    def holds(self, snapshot: Snapshot) -> bool:
        parts = re.split(_SIGN, self.text)
        sums = [_sum(side, snapshot) for side in parts[::2]]
        return all(
            _compare(sign, sums[k], sums[k + 1], " ".join(parts[2 * k : 2 * k + 3 : 2]))
            for k, sign in enumerate(parts[1::2])
        )


def as_shown(name: str, snapshot: Snapshot) -> str:
    return fact_named(name).format.format(measure(name, snapshot))


def measured(claims: list[Claim], snapshot: Snapshot) -> str:
    """The value of each fact that the claims cite."""
    names = dict.fromkeys(name for claim in claims for name in re.findall(NAME, claim.text))
    return ", ".join(f"{name} is {as_shown(name, snapshot)}" for name in names)


def _compare(sign: str, left: float, right: float, terms: str) -> bool:
    """Two sides also count as equal if they round to the same.

    They are rounded to the digits that the page shows or, for `==`, to those that were written.
    A whole number uses the page's digits, so that `top_weight == 1` is false at 0.6.
    """
    words = [word for _, word in re.findall(_TERM, terms)]
    written = [_decimals(word) for word in words if not re.match(NAME, word)]
    shown = [_decimals(fact_named(word).format.format(0)) for word in words if re.match(NAME, word)]
    digits = max(written) if sign == "==" and any(written) else max(written + shown)
    return COMPARISONS[sign](left, right) or (
        "=" in sign and round(left, digits) == round(right, digits)
    )


def _decimals(number: str) -> int:
    return len(number.removesuffix("%").partition(".")[2]) + 2 * number.endswith("%")


def _sum(side: str, snapshot: Snapshot) -> float:
    total = 0.0
    for sign, word in re.findall(_TERM, side):
        text = str(measure(word, snapshot)) if re.match(NAME, word) else word
        try:
            value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError as error:
            raise InputError(f"{word} is {text!r}, which is not a number to compare") from error
        total += -value if sign == "-" else value
    return total
