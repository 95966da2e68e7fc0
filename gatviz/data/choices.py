"""What a user says about their data, where a convention would otherwise decide."""

from dataclasses import dataclass, fields
from typing import Any

from gatviz.core.errors import InputError

Ref = str | int  # a column's name, or its position from 0
NODE_ROLES = ("label", "names", "positions", "split", "features")


@dataclass(frozen=True, eq=False)
class Choices:
    """The options of `load`. None leaves one to convention, and False means "there is none"."""

    directed: bool | None = None
    ends: Any = None
    id: Any = None
    label: Any = None
    features: Any = None
    names: Any = None
    positions: Any = None
    split: Any = None
    header: Any = None
    decimal: str | None = None
    # The page corrects one column at a time, and leaves the other features to convention.
    kept: tuple[Ref, ...] = ()
    dropped: tuple[Ref, ...] = ()
    node_table: str | None = None  # which of the tables that came together it is

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if len(self.headers) != 2 or any(one not in (None, True, False) for one in self.headers):
            raise InputError("header must be True or False, or a pair for the edges and the nodes")

    @property
    def headers(self) -> tuple[Any, ...]:
        """For the edge list and for the node table."""
        return tuple(self.header) if isinstance(self.header, tuple | list) else (self.header,) * 2

    def given(self) -> dict[str, Any]:
        """The choices that were made."""
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) is not field.default
        }

    def refuse(self, what: str, *options: str) -> None:
        """An option that can have no effect is a mistake."""
        for option in self.given().keys() & options:
            raise InputError(f"{option}= does not apply to {what}")
