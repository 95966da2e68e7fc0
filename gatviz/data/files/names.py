"""What columns are called by people, Gephi, pandas and R. Earlier names win."""

import re
from collections.abc import Sequence

ID = ("id", "nodeid", "node", "vertexid", "vertex", "ids", "nodes")
NAME = ("name", "title", "nodename", "names", "displayname", "fullname")
ROW = ("key", "index", "idx", "rowid")
LABEL = ("label", "class", "y", "labels", "classes", "target", "nodelabel", "nodelabels", "gt")
# These are features when they do not hold classes, or when a column above does.
LOOSE_LABEL = (
    *("classlabel", "classname", "classid", "labelid", "category", "community", "club", "group"),
    *("cluster", "modularityclass", "block"),
)
SPLIT = ("split", "splits", "set", "subset", "partition", "mask")
TOTAL = ("total", "totals", "grandtotal", "sum", "summe", "gesamt", "average", "mean")
POINT = ("pos", "position", "positions", "coords", "coordinates")
AXES = (
    *(("x", "y"), ("posx", "posy"), ("xcoord", "ycoord"), ("longitude", "latitude")),
    *(("lon", "lat"), ("lng", "lat"), ("long", "lat")),
)
WEIGHT = ("weight", "value", "freq", "count", "0")  # also from melt, as.table and stack
EDGE_DATA = (
    *WEIGHT[:-1],
    *("id", "edgeid", "label", "type", "directed", "relation", "rating", "score", "distance"),
    *("t", "time", "times", "timestamp", "timestep", "step", "date", "datetime", "day", "year"),
)
ENDS = (
    *(("source", "target"), ("from", "to"), ("source", "destination"), ("source", "dest")),
    *(("origin", "destination"), ("src", "dst"), ("src", "dest"), ("src", "tgt"), ("src", "trg")),
    *(("sender", "receiver"), ("sender", "recipient"), ("citing", "cited")),
)
# These may as well be nodes or features, so they count only in a table known to hold edges.
LOOSE_ENDS = (
    *(("head", "tail"), ("u", "v"), ("i", "j"), ("row", "col"), ("start", "end")),
    *(("parent", "child"), ("user", "item")),
)


def key(name: str) -> str:
    """`name` without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_index(name: str) -> bool:
    """Whether this heads the row names that pandas and R write unasked."""
    return name in ("", "...1") or re.fullmatch(r"(?i)unnamed: [\d.]+", name) is not None


def is_identifier(name: str) -> bool:
    """As id, facebook_id and userId are, but not "paid"."""
    marked = re.search(r"(?i:[\W_]id|^id[\W_].*|[ug]uid)$|[a-z]I[dD]$", name)
    return key(name) in ID + ROW or marked is not None


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the columns that are plainly called source and target."""
    keys = [re.sub(r"node|vertex|ids?$|name$", "", key(name)) for name in names]
    return next(((keys.index(a), keys.index(b)) for a, b in ENDS if a in keys and b in keys), None)


def paired_names(names: Sequence[str]) -> list[tuple[int, int]]:
    """Columns whose names go together: "head, tail", "node1, node2", "Protein A, Protein B"."""
    keys = [key(name) for name in names[:50]]
    pairs = [(k, k[:-1] + {"1": "2", "a": "b"}[k[-1]]) for k in keys if re.match(r"\D+[1a]$", k)]
    return [(keys.index(a), keys.index(b)) for a, b in (*LOOSE_ENDS, *pairs) if {a, b} <= {*keys}]


def both_identifiers(names: Sequence[str]) -> bool:
    """Whether the first two columns are like user_id and item_id, or id_1 and id_2."""
    stems = [re.sub(r"[\W_]*\d$", "", name) for name in names[:2] if key(name) not in ID]
    return len(stems) == 2 and all(map(is_identifier, stems))


def heads_node_table(names: Sequence[str]) -> bool:
    keys = [key(name) for name in names]
    has_id = any(keys.count(word) == 1 for word in (*ID, "name", "nodename"))
    return has_id and not named_ends(names)
