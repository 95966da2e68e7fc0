"""NumPy archives with PyG's array names, or those of the heterophilous benchmarks."""

import math
from io import BytesIO

import numpy as np

from gatviz.core.arrays import Array
from gatviz.core.errors import InputError
from gatviz.core.graph import MAX_CLASSES, Graph, is_plus_or_minus_one
from gatviz.data import limits
from gatviz.data.files.archives import unzip
from gatviz.data.files.assemble import assemble
from gatviz.data.files.attributes import Attributes, Column
from gatviz.data.files.labels import Labels, take_labels
from gatviz.data.files.links import Links
from gatviz.data.files.messages import listing, parsing, quote
from gatviz.data.files.splits import PARTS
from gatviz.data.files.tables import TEXT

NUMBERS, NUMBERS_OR_TEXT = "biuf", "biufUS"


def read_npz(name: str, content: bytes, directed: bool | None) -> Graph:
    parts = unzip(name, content, limits.MAX_UNPACKED_BYTES)
    parts = {part.removesuffix(".npy"): data for part, data in parts.items()}
    present = listing([quote(part) for part in parts])

    def take(*keys: str, kinds: str = NUMBERS) -> tuple[str, Array | None]:
        key = next((key for key in keys if key in parts), None)
        if key is None:
            return "", None
        return key, _array(f"{name}, array {quote(key)}", parts.pop(key), kinds)

    edge_key, edges = take("edge_index", "edges")
    if edges is None:
        raise InputError(f"{name} has no array 'edge_index' or 'edges'; it has {present}")
    x_key, x = take("x", "node_features")
    y_key, y = take("y", "node_labels", kinds=NUMBERS_OR_TEXT)
    _, ids = take("node_ids", kinds=NUMBERS_OR_TEXT)
    index = _index(f"{name}, array {quote(edge_key)}", edges, pairs=edge_key == "edges")
    sized = [array for array in (x, ids, y) if array is not None and array.ndim]
    n = len(sized[0]) if sized else int(index.max(initial=-1)) + 1
    limits.check(name, n, limits.MAX_NODES, "nodes")
    if index.max(initial=-1) >= n:
        raise InputError(
            f"{name}: {quote(edge_key)} names node {index.max()}, but the other arrays have rows "
            f"for nodes 0 to {n - 1}"
        )
    for key, array in ((x_key, x), (y_key, y), ("node_ids", ids)):
        if array is not None and (array.ndim not in (1, 2) or len(array) != n or not array.size):
            raise InputError(f"{name}: {quote(key)} has shape {array.shape}; expected {n:,} rows")
    feature_names = None
    if x is not None:
        x = x.reshape(n, -1)
        limits.check(name, x.shape[1], limits.MAX_FEATURES, "features")
        for row in np.flatnonzero(~np.isfinite(x).all(axis=1))[:1]:
            raise InputError(f"{name}: row {row} of {quote(x_key)} holds NaN or infinity")
        feature_names = [f"{x_key}[{k}]" for k in range(x.shape[1])]
    masks, mask_keys = {}, []
    for part in PARTS:
        key, mask = take(f"{part}_mask", f"{part}_masks")
        if mask is not None:
            masks[part] = _first_split(f"{name}, array {quote(key)}", mask, n, key.endswith("s"))
            mask_keys.append(quote(key) + ("[0]" if mask.ndim == 2 else ""))
    attributes = Attributes([], str)
    labels = None if y is None else _labels(name, y_key, y, attributes)
    as_pyg = edge_key == "edge_index"
    links = Links(
        list(map(str, range(n))) if ids is None else _text(name, ids).ravel().tolist(),
        index,
        as_pyg,
        "'edge_index' lists each direction" if as_pyg else "'edges' lists each edge once",
        keep_repeats=as_pyg and directed is not False,
        unused=[part for part in parts if part.startswith("edge")],
    )
    return assemble(
        name,
        links,
        directed,
        x=x,
        feature_names=feature_names,
        features_from=quote(x_key),
        labels=labels,
        masks=masks,
        split_from=listing(mask_keys),
        unused=attributes.unused + [part for part in parts if not part.startswith("edge")],
    )


def _array(name: str, data: bytes, kinds: str) -> Array:
    """Like numpy.load, but the shape in the header is not trusted with an allocation."""
    with parsing(name, "a NumPy array"):
        stream = BytesIO(data)
        major, _ = np.lib.format.read_magic(stream)
        readers = np.lib.format.read_array_header_1_0, np.lib.format.read_array_header_2_0
        shape, fortran, dtype = readers[major > 1](stream)
        if dtype.kind not in kinds:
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
    if edges.ndim != 2 or 2 not in edges.shape:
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


def _first_split(name: str, mask: Array, n: int, row_per_split: bool) -> Array:
    shape = mask.shape
    if mask.ndim == 2 and mask.size:
        mask = mask[0] if shape[1] == n and (row_per_split or shape[0] != n) else mask[:, 0]
    if mask.shape != (n,) or not np.isin(mask, (0, 1)).all():
        raise InputError(f"{name} (shape {shape}) must be True or False for each of {n:,} nodes")
    return mask.astype(bool)


def _labels(name: str, key: str, y: Array, attributes: Attributes) -> Labels | None:
    y = y[:, 0] if y.shape[1:] == (1,) else y
    if y.ndim == 1 and y.dtype.kind in "iu" and y.max() < MAX_CLASSES and _numbered_from_zero(y):
        # Class numbers stay as they are, so that they match the user's own model.
        return Labels(key, y, list(map(str, range(int(y.max()) + 1))))
    if y.ndim == 2 and y.dtype.kind not in NUMBERS:
        raise InputError(f"{name}: {quote(key)} has shape {y.shape}; expected one class per node")
    attributes.columns.append(Column(key, y if y.ndim == 2 else _text(name, y)))
    attributes.label_names = (attributes.columns[0].key,)
    return take_labels(attributes)


def _numbered_from_zero(y: Array) -> bool:
    return bool(y.max() >= 0) and not is_plus_or_minus_one(y)


def _text(name: str, array: Array) -> Array:
    limits.check(name, array.size, limits.MAX_NODES, "ids or labels")
    with parsing(name, "text"):
        values = array.ravel().tolist()
        return np.array([v.decode() if isinstance(v, bytes) else str(v) for v in values], TEXT)
