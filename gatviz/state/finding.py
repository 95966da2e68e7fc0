"""Which node to focus next: by name, or the next mistake."""

import unicodedata
from typing import NamedTuple

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.prediction import Prediction


class Mistakes(NamedTuple):
    """Rows of a prediction: the held-out ones first, and among them the largest error first."""

    rows: Array
    held_out: int  # how many of them

    @classmethod
    def of(cls, prediction: Prediction, held_out: Array) -> Mistakes:
        rows = np.flatnonzero(prediction.error)
        order = np.lexsort((-prediction.error[rows], ~held_out[rows]))
        return cls(rows[order], int(held_out[rows].sum()))


def matches(graph: Graph, text: str) -> Array:
    """The nodes whose id or name is `text`, then those where it is a part. Accents do not count."""
    text, wanted = text.strip(), _plain(text.strip())
    lists = [graph.node_ids] + [graph.names] * (graph.names is not graph.node_ids)
    found = [
        (name != text, plain != wanted, node)
        for names in lists
        for node, name in enumerate(names)
        if wanted in (plain := _plain(name))
    ]
    if not found:
        raise InputError(f"No node's name contains “{text[:80]}”")
    return np.array(list(dict.fromkeys(node for *_, node in sorted(found))))


def after(rows: Array, here: int | None, direction: int = 1) -> int:
    """The row that follows `here`, or that comes before it. From anywhere else, the first."""
    (at,) = np.nonzero(rows == here)
    return int(rows[(at[0] + direction) % len(rows) if len(at) else min(direction, 0)])


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if not unicodedata.combining(c)).translate(_STROKED)


# Unicode does not take these apart into a letter and an accent.
_STROKED = str.maketrans("øłđħı", "oldhi")
