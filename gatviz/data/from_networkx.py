"""A NetworkX graph as a Graph. Its node attributes are read like a node table's columns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gatviz.core.arrays import Array, detached
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.data import limits
from gatviz.data.files.assemble import from_attributes
from gatviz.data.files.attributes import Attributes, Column
from gatviz.data.files.links import Links
from gatviz.data.files.messages import quote
from gatviz.data.files.tables import TEXT

if TYPE_CHECKING:
    import networkx as nx


def convert(g: "nx.Graph", directed: bool | None = None, name: str = "Your graph") -> Graph:
    """A multigraph keeps its parallel edges. `g` is left as it is."""
    links = links_of(g, name)
    if g.is_directed() and directed is False:
        links = replace(links, keep_repeats=False)  # or a → b and b → a would double up
    return from_attributes(name, links, attributes_of(g, name), directed)


def links_of(g: "nx.Graph", name: str) -> Links:
    limits.check(name, len(g), limits.MAX_NODES, "nodes")
    limits.check(name, g.number_of_edges(), limits.MAX_EDGES, "edges")
    ids = [_text(node) for node in g]
    for node, count in Counter(ids).most_common(1):
        if count > 1:
            raise InputError(f"{name} has {count} nodes that read as {quote(node)}; rename them")
    number = {node: k for k, node in enumerate(g)}
    ends, unused = [], {}
    for source, target, data in g.edges(data=True):
        ends += [number[source], number[target]]
        unused.update(data)
    return Links(
        ids,
        np.array(ends, dtype=np.int64).reshape(-1, 2).T,
        g.is_directed(),
        f"a NetworkX {type(g).__name__}",
        keep_repeats=g.is_multigraph(),
        unused=[str(key) for key in unused if key != "id"],
        has_order=g.is_directed(),
    )


def attributes_of(g: "nx.Graph", name: str) -> Attributes:
    nodes, records = list(g), [data for _, data in g.nodes(data=True)]
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check(name, len(keys), limits.MAX_FEATURES, "node attributes")
    limits.check(name, len(keys) * len(nodes), limits.MAX_CELLS, "node attributes")
    attributes = Attributes([], lambda node: f"{name}, node {quote(nodes[node])}")
    for key in keys:
        values = [record.get(key) for record in records]
        cells = _cells(_text(key), values, attributes.place)
        if cells is None:
            attributes.unused.append(f"{key} (neither single values nor vectors of numbers)")
        else:
            attributes.columns.append(Column(_text(key), cells))
    return attributes


def _cells(key: str, values: list[Any], place: Callable[[int], str]) -> Array | None:
    """Text for single values and a matrix for vectors. None for anything else."""
    if all(value is None or isinstance(value, str) or np.isscalar(value) for value in values):
        return np.array(["" if value is None else _text(value).strip() for value in values], TEXT)
    try:
        vectors = [None if value is None else np.asarray(detached(value)) for value in values]
    except (ValueError, TypeError, RuntimeError):
        return None
    given = [vector for vector in vectors if vector is not None]
    if any(vector.dtype.kind not in "biuf" or vector.ndim > 1 for vector in given):
        return None
    if all(vector.size == 1 for vector in given):
        return _cells(key, [None if v is None else v.item() for v in vectors], place)
    size = Counter(vector.size for vector in given).most_common(1)[0][0]
    if size == 0:
        return None
    for node, vector in enumerate(vectors):
        if vector is None or vector.size != size:
            count = 0 if vector is None else vector.size
            raise InputError(f"{place(node)}: {quote(key)} has {count} values; others have {size}")
    limits.check(quote(key), len(given) * size, limits.MAX_VALUES, "values")
    matrix = np.vstack(given)
    for row in np.flatnonzero(~np.isfinite(matrix).all(axis=1))[:1]:
        raise InputError(f"{place(row)}: {quote(key)} holds NaN or infinity; fill it in")
    return matrix.astype(np.promote_types(matrix.dtype, np.float32))


def _text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()  # JSON can hold half a character
