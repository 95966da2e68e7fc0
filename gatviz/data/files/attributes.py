"""What an input says about its nodes, before anything is called a label or a feature."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gatviz.core.arrays import Array
from gatviz.data.files import names
from gatviz.data.files.links import factorise


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Array  # text for each node, or numbers of shape (nodes, k) for a vector attribute

    @property
    def key(self) -> str:
        return names.key(self.name)

    @property
    def is_vector(self) -> bool:
        return self.cells.ndim == 2


@dataclass
class Attributes:
    """Columns that have no role yet. Each step of reading takes out those that it understands."""

    columns: list[Column]
    place: Callable[[int], str]  # where a node is in the input, for messages
    decimal_mark: str | None = "."
    has_header: bool = True
    label_names: tuple[str, ...] = names.LABEL + names.LOOSE_LABEL
    unused: list[str] = field(default_factory=list)

    def leave(self, column: Column, why: str) -> None:
        self.columns.remove(column)
        self.unused.append(f"{column.name} ({why})")


def mostly_distinct(distinct: int, filled: int, n: int) -> bool:
    """Whether values name single nodes, not groups of them."""
    return distinct > 2 and distinct > n / 2 and (distinct > 0.8 * filled or distinct > 20)


def categorise(cells: Array) -> tuple[list[str], Array]:
    """Like `factorise`, but "Red" and "red" are one value, under its commoner spelling.

    Case does count in short codes, such as the genotypes AA and Aa.
    """
    texts, codes = factorise(cells.tolist())
    keys, merged = factorise([text.casefold() if len(text) > 2 else text for text in texts])
    rarest_first = np.argsort(-np.bincount(codes), kind="stable")[::-1]
    spelling = {merged[k]: texts[k] for k in rarest_first}
    return [spelling[k] for k in range(len(keys))], merged[codes]
