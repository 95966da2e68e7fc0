"""NumPy archives with PyG's array names, or those of the heterophilous benchmarks."""

import math
import re
from io import BytesIO

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError, listing, parsing, quote
from gatviz.data import limits
from gatviz.data.files import names
from gatviz.data.files.archives import unzip
from gatviz.data.files.columns import Frame, column_of
from gatviz.data.files.links import Links
from gatviz.data.files.node_table import numbered

HINTS = {
    **dict.fromkeys(("x", "node_features"), "features"),
    "node_ids": "id",
    **dict.fromkeys(("y", "node_labels"), "class numbers"),
}
MASK = re.compile(r"(train|val|test)_masks?")


def read_npz(name: str, content: bytes) -> tuple[Links, Frame]:
    parts = unzip(name, content, limits.MAX_UNPACKED_BYTES)
    parts = {part.removesuffix(".npy"): data for part, data in parts.items()}
    edge_key = next((key for key in ("edge_index", "edges") if key in parts), None)
    if edge_key is None:
        present = listing([quote(part) for part in parts])
        raise InputError(f"{name} has no array 'edge_index' or 'edges'; it has {present}")
    where, as_pyg = f"{name}, array {quote(edge_key)}", edge_key == "edge_index"
    index = _index(where, _array(where, parts.pop(edge_key)), pairs=not as_pyg)
    arrays, needed = {}, {key for key in parts if key in HINTS or MASK.fullmatch(key)}
    for key in (key for key in parts if not key.startswith("edge")):
        try:
            arrays[key] = _array(f"{name}, array {quote(key)}", parts[key])
        except InputError:
            if key in needed:
                raise
    sizes = [len(arrays[key]) for key in HINTS if key in arrays and arrays[key].ndim]
    n = sizes[0] if sizes else int(index.max(initial=-1)) + 1
    limits.check(name, n, limits.MAX_NODES, "nodes")
    if index.max(initial=-1) >= n:
        raise InputError(f"{where} names node {index.max()}, but the others have {n:,} rows")
    frame = Frame(name, [], n, lambda row: f"{name}, row {row}")
    ids = [str(node) for node in range(n)]
    for key, array in arrays.items():
        if MASK.fullmatch(key) and array.shape[1:] == (n,) and (key[-1] == "s" or len(array) != n):
            array = array.T  # it has a row for each split
        if array.shape[:1] != (n,) or array.ndim > 2 or not array.size:
            if key in needed:
                raise InputError(
                    f"{name}: {quote(key)} has shape {array.shape}; expected {n:,} rows"
                )
            continue
        frame.columns.append(column := column_of(key, array))
        column.hint = HINTS.get(key, "")
        if column.hint == "id":
            column.role, ids = "id", list(numbered(column.text.tolist(), frame))
        elif key not in needed and column.key not in names.POINT + names.NAME:
            column.leave("not in features=")
    others = parts.keys() - {column.name for column in frame.columns}
    return Links(
        ids,
        index,
        as_pyg,
        "'edge_index' lists each direction" if as_pyg else "'edges' lists each edge once",
        keep_repeats=as_pyg,
        notes=[f"Unused arrays: {listing(sorted(others), 20)}"] if others else [],
    ), frame


def _array(name: str, data: bytes) -> Array:
    """Like numpy.load, but the shape in the header is not trusted with an allocation."""
    with parsing(name, "a NumPy array"):
        stream = BytesIO(data)
        major, _ = np.lib.format.read_magic(stream)
        readers = np.lib.format.read_array_header_1_0, np.lib.format.read_array_header_2_0
        shape, fortran, dtype = readers[major > 1](stream)
        if dtype.kind not in "biufUS":
            held = "Python objects, which are unsafe to load" if dtype.hasobject else dtype
            raise InputError(f"{name} holds {quote(held)}; save it as plain numbers")
        limits.check(name, max((math.prod(shape), *shape)), limits.MAX_VALUES, "values")
        if math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
            raise InputError(f"{name} is damaged: its size does not match its shape {shape}")
        array = np.frombuffer(data, dtype, offset=stream.tell())
        return array.reshape(shape, order="F" if fortran else "C")


def _index(name: str, edges: Array, pairs: bool) -> Array:
    if edges.size == 0:
        return np.empty((2, 0), np.int64)
    if edges.dtype.kind in "US" or edges.ndim != 2 or 2 not in edges.shape:
        raise InputError(f"{name} has shape {edges.shape}; expected (2, edges) or (edges, 2)")
    index = edges.T if edges.shape[1] == 2 and (pairs or len(edges) != 2) else edges
    limits.check(name, index.shape[1], limits.MAX_EDGES, "edges")
    with np.errstate(all="ignore"):
        values = index.astype(np.float64)
        wrong = ~((values >= 0) & (values < limits.MAX_NODES) & (values % 1 == 0))
    if wrong.any():
        raise InputError(
            f"{name} names node {index[wrong][0]}; number the nodes from 0 "
            f"(the limit is {limits.MAX_NODES:,} nodes), or give the edges as CSV"
        )
    return index.astype(np.int64)
