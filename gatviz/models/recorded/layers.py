"""One recorded layer, from edges and α, from a dict of those by relation, or from a matrix."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gatviz.core.arrays import Array, dense, frozen, numbers
from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.models.recorded.sums import check_sums, sums_to_one

MAX_ENTRIES = 2 * limits.MAX_EDGES + limits.MAX_NODES

Relation = tuple[str | None, str, str | None]  # the types are None where they are not given


class Node(NamedTuple):
    """A node as a recording names it."""

    graph: int | None
    kind: str | None
    id: str | int  # its id, or its place, within that graph and type


class RecordedLayer(NamedTuple):
    edge_index: Array  # places in `nodes`; without those, the graph's own numbers
    alpha: Array
    nodes: list[Node] | None = None
    relation: Array | None = None  # places in `relations`
    relations: tuple[Relation, ...] = ()
    per_relation: bool = False
    from_matrix: bool = False


def read_layer(where: str, given: Any) -> RecordedLayer:
    if isinstance(given, RecordedLayer):
        layer = given._replace(alpha=as_array(f"{where}: alpha", given.alpha, "(edges, heads)"))
    elif isinstance(given, Mapping) and given:
        layer = _by_relation(where, given)
    elif hasattr(given, "edge_index"):  # a layer of a trace
        layer = RecordedLayer(*_pair(where, (given.edge_index, given.alpha)))
    elif is_matrix(given):
        layer = _matrix(where, given)
    else:
        layer = RecordedLayer(*_pair(where, given))
    edges, alpha = frozen(layer.edge_index), frozen(layer.alpha)
    if layer.relation is None or sums_to_one(edges[1], alpha):
        check_sums(where, edges, alpha)
        return layer
    for k, (_, name, _) in enumerate(layer.relations):
        check_sums(f"{where}, {name}", edges[:, layer.relation == k], alpha[layer.relation == k])
    return layer._replace(per_relation=True)


def is_matrix(value: Any) -> bool:
    shape: Any = getattr(value, "shape", ())
    return 2 <= len(shape) <= 4 and shape[-1] == shape[-2] and "float" in str(value.dtype)


def as_array(name: str, value: Any, shape: str) -> Array:
    if isinstance(value, tuple):  # DGL's (sources, targets)
        value = [as_array(name, row, shape) for row in value]
    elif hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.element_size() < 4 else value  # NumPy has no bfloat16
        value = value.numpy() if not value.is_sparse else value
    return dense(numbers(name, value, shape))


def _pair(where: str, pair: Any) -> tuple[Array, Array]:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(
            f"{where} must be a pair (edge_index, alpha), a dict of pairs by relation, "
            "or a matrix of shape (heads, nodes, nodes)"
        )
    index = as_array(f"{where}: edge_index", pair[0], "(2, edges)")
    alpha = as_array(f"{where}: alpha", pair[1], "(edges, heads)")
    if index.ndim != 2 or len(index) != 2:
        raise InputError(f"{where}: edge_index has shape {index.shape}; expected (2, edges)")
    if ((index < 0) | (index != np.floor(index))).any():
        raise InputError(f"{where}: edge_index must hold node numbers, counted from 0")
    limits.check(where, int(index.max(initial=0)) + 1, limits.MAX_NODES, "nodes")
    limits.check(where, index.shape[1], MAX_ENTRIES, "edges")
    if alpha.ndim == 1:
        alpha = alpha[:, None]
    elif alpha.ndim == 3 and alpha.shape[2] == 1:
        alpha = alpha[:, :, 0]
    if alpha.ndim != 2 or not alpha.shape[1]:
        raise InputError(f"{where}: alpha has shape {alpha.shape}; expected (edges, heads)")
    if len(alpha) != index.shape[1]:
        raise InputError(
            f"{where} has {index.shape[1]:,} edges but {len(alpha):,} rows of α; layers add "
            "self-loops, so use the edges that the layer returns, and α as (edges, heads)"
        )
    return index.astype(np.int64, order="C"), alpha


def _by_relation(where: str, pairs: Mapping[Any, Any]) -> RecordedLayer:
    """Each relation's edges count nodes within their own types, as in a HeteroData."""
    relations: list[Relation] = []
    for key in pairs:
        if isinstance(key, tuple) and len(key) != 3:
            raise InputError(f"{where}: {key!r} is not (source type, relation, target type)")
        is_triple = isinstance(key, tuple)
        relations.append((key[0], str(key[1]), key[2]) if is_triple else (None, str(key), None))
    parts = [_pair(f"{where}, {key}", pair) for key, pair in pairs.items()]
    if len({alpha.shape[1] for _, alpha in parts}) > 1:
        raise InputError(f"{where}: every relation must have the same number of heads")
    sizes: dict[str | None, int] = {}
    for (source, _, target), (index, _) in zip(relations, parts, strict=True):
        for kind, row in ((source, index[0]), (target, index[1])):
            sizes[kind] = max(sizes.get(kind, 0), int(row.max(initial=-1)) + 1)
    start = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    edges = [
        index + np.array([[start[source]], [start[target]]])
        for (source, _, target), (index, _) in zip(relations, parts, strict=True)
    ]
    return RecordedLayer(
        np.hstack(edges),
        np.vstack([alpha for _, alpha in parts]),
        [Node(None, kind, place) for kind, size in sizes.items() for place in range(size)],
        np.arange(len(parts)).repeat([len(alpha) for _, alpha in parts]),
        tuple(relations),
    )


def _matrix(where: str, given: Any) -> RecordedLayer:
    """(graphs, heads, targets, sources), of which the first two may be left out. 0 is no edge."""
    graphs, places = given.shape[0] if len(given.shape) == 4 else 1, given.shape[-1]
    limits.check(where, graphs * places**2, MAX_ENTRIES, "pairs of nodes")
    matrix = as_array(where, given, "(heads, nodes, nodes)").reshape(graphs, -1, places, places)
    filled: Any = matrix.any(axis=1)
    nodes, sizes = None, np.array([places])
    if graphs > 1:
        # No node attends to padding, which comes last. Its own rows mean nothing.
        sizes = places - filled.any(axis=1)[:, ::-1].argmax(axis=1)
        filled &= np.arange(places)[:, None] < sizes[:, None, None]
        nodes = [Node(k, None, place) for k, size in enumerate(sizes) for place in range(size)]
    graph, target, source = np.nonzero(filled)
    edges = np.stack([source, target]) + (np.cumsum(sizes) - sizes)[graph]
    return RecordedLayer(edges, matrix[graph, :, target, source], nodes, from_matrix=True)
