"""What columns are called by people, Gephi, pandas and R. Earlier names win."""

import re
from collections.abc import Sequence

from gatviz.data.files.numbers import is_number

ID = ("id", "nodeid", "node", "vertexid", "vertex", "ids", "nodes")
NAME = ("name", "nodename", "names", "key", "index", "idx", "rowid")
LABEL = ("label", "class", "y", "labels", "classes", "target", "nodelabel", "nodelabels", "gt")
# These are features when they do not hold classes, or when a column above does.
LOOSE_LABEL: tuple[str, ...] = (
    "classlabel",
    "classname",
    "classid",
    "labelid",
    "category",
    "community",
    "club",
)
LOOSE_LABEL += ("group", "cluster", "modularityclass", "block")
SPLIT = ("split", "splits", "set", "subset", "partition", "mask")
TIME = ("t", "time", "timestamp", "timestep", "step", "date", "datetime", "day", "week", "year")

ENDS = [
    ("source", "target"),
    ("from", "to"),
    ("source", "destination"),
    ("source", "dest"),
    ("origin", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("citing", "cited"),
]
# These may as well be nodes or features, so they count only in the first two columns.
LOOSE_ENDS = [
    ("u", "v"),
    ("i", "j"),
    ("v1", "v2"),
    ("x1", "x2"),
    ("row", "col"),
    ("head", "tail"),
    ("start", "end"),
    ("parent", "child"),
]
# Of those, and the like, the ones that mean nodes even behind a column of something else.
LATER_ENDS = [("head", "tail"), ("u", "v"), ("node1", "node2"), ("nodea", "nodeb")]


def key(name: str) -> str:
    """`name` without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_index(name: str) -> bool:
    """Whether this heads the row names that pandas and R write unasked."""
    return name in ("", "...1") or re.fullmatch(r"(?i)unnamed: [\d.]+", name) is not None


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the columns that are plainly called source and target."""
    keys = [re.sub(r"node|vertex|ids?$|name$", "", key(name)) for name in names]
    for source, target in ENDS:
        if source in keys and target in keys:
            return keys.index(source), keys.index(target)
    return None


def later_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """As in "head, relation, tail" or "time, node 1, node 2"."""
    keys = [key(name) for name in names]
    if len(keys) < 3 or is_number(names[0]) or (keys[0] in ID + NAME and "u" in keys):
        return None
    for source, target in LATER_ENDS:
        if source in keys and target in keys and {source, target} != set(keys[:2]):
            return keys.index(source), keys.index(target)
    return None


def heads_node_table(names: Sequence[str]) -> bool:
    return not named_ends(names) and any(key(name) in ID + NAME[:2] for name in names)
