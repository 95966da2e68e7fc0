"""A PyTorch Geometric `Data`, `Batch` or dataset as a Graph."""

import copy
import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric.data import Batch, Data, Dataset, HeteroData
from torch_geometric.utils import is_sparse, to_edge_index

from gatviz.core.arrays import Array, Features, numbers
from gatviz.core.batches import NODE_NUMBERS, NOTE, PER_EDGE, PER_GRAPH, PER_NODE, SHARED
from gatviz.core.errors import InputError
from gatviz.core.graph import MAX_CLASSES, UNLABELLED, Graph, is_plus_or_minus_one
from gatviz.data.structural import structural_features

# What it takes to hand a model the Data back as it was.
X_LAYOUT = NOTE + "x layout"  # of sparse features; None when there were no features
ADJ_LAYOUT = NOTE + "adj_t layout"
ADJ_VALUES = PER_EDGE + "adj_t"
NOT_CLASSES = NOTE + "y is not classes"

MASKS = ("train_mask", "val_mask", "test_mask")


def convert(data: Any) -> Graph:
    """The Graph of a Data, a Batch, or a list or Dataset of Data. It shares no memory with them."""
    with warnings.catch_warnings():
        # With no features PyG counts the nodes from the edges, which is all that anyone can do.
        warnings.filterwarnings("ignore", "Unable to accurately infer 'num_nodes'")
        data = _one_data(data)
        n = data.num_nodes
    if not n:
        raise InputError("The Data has no nodes")
    held = {name: value for name, value in data.to_dict().items() if value is not None}
    extras: dict[str, Any] = {}
    report: list[str] = []

    edge_index = _take_edges(held, extras, n)
    x, feature_names = _take_features(held, extras, report, edge_index, n)
    batch = _take_batch(held, n)
    count = 1 if batch is None else int(batch.max()) + 1
    y, graph_y, class_names = _labels(held, extras, report, n, count)
    if graph_y is not None and batch is None:
        batch = np.zeros(n, np.int64)
    train, val, test = (_mask(name, held.get(name), report, n) for name in MASKS)
    for name, value in held.items():
        key, kept = _extra(name, value, n, edge_index.shape[1], count)
        extras[key] = kept
    if unused := sorted(held.keys() - {"y", "node_ids", "class_names", *MASKS}):
        report.append(f"Read only by your own model: {', '.join(unused)}")

    graph = Graph(
        edge_index,
        x,
        y,
        train,
        val,
        test,
        node_ids=_plain(held.get("node_ids")) if count == 1 else None,
        class_names=class_names,
        feature_names=feature_names,
        batch=batch,
        graph_y=graph_y,
        extras=extras,
    )
    direction = "directed" if graph.directed else "undirected"
    graphs = f" in {count:,} graphs" if count > 1 else ""
    graph.report = (f"{n:,} nodes and {graph.edge_count:,} {direction} edges{graphs}", *report)
    return graph


def to_numpy(tensor: torch.Tensor) -> Array:
    """A copy in main memory. Half precision widens, since NumPy has no bfloat16."""
    half = tensor.dtype in (torch.float16, torch.bfloat16)
    return (tensor.float() if half else tensor).numpy(force=True).copy()


def edge_list(edges: Any) -> torch.Tensor:
    """(2, edges), in the order in which a layer walks an edge_index or a sparse adj_t."""
    if is_sparse(edges):
        return to_edge_index(edges)[0].flip(0)
    return edges.as_tensor() if hasattr(edges, "as_tensor") else edges


def _one_data(data: Any) -> Data:
    graphs = list(data) if isinstance(data, list | tuple | Dataset) else [data]
    if not graphs:
        raise InputError("The list or dataset holds no graphs")
    for graph in graphs:
        if isinstance(graph, HeteroData):
            raise InputError(
                "Heterogeneous graphs are not supported: gatviz shows one kind of node and edge. "
                "If your model runs on data.to_homogeneous(), pass that"
            )
        if not isinstance(graph, Data):
            raise InputError(f"Expected a PyTorch Geometric Data, not {type(graph).__name__}")
        is_pair = isinstance(graph.x, list | tuple) and any(map(torch.is_tensor, graph.x))
        if is_pair or ("x_s" in graph and "x_t" in graph):
            raise InputError("Bipartite graphs are not supported: this Data has two sets of nodes")
    if len(graphs) == 1:
        return graphs[0]
    try:
        return Batch.from_data_list(graphs)
    except (KeyError, RuntimeError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The graphs need matching attributes to be batched: {cause}") from error


def _plain(value: Any) -> Any:
    return to_numpy(value) if isinstance(value, torch.Tensor) else value


def _entries(matrix: Any) -> tuple[Array, Array]:
    """The indices and values of a sparse matrix."""
    if isinstance(matrix, torch.Tensor):
        # to_edge_index would mark the user's own tensor as coalesced, without coalescing it.
        matrix = matrix.detach().cpu().to_sparse_coo().coalesce()
    index, values = to_edge_index(matrix)
    return to_numpy(index), to_numpy(values)


def _take_edges(held: dict[str, Any], extras: dict[str, Any], n: int) -> Array:
    edge_index = None
    if "edge_index" in held:
        edge_index = np.asarray(_plain(edge_list(held.pop("edge_index"))))
    if "adj_t" in held:
        adj_t = held["adj_t"]
        if adj_t.size(0) != adj_t.size(1):
            raise InputError("Bipartite graphs are not supported: adj_t is not square")
        index, values = _entries(adj_t)
        if edge_index is None or np.array_equal(edge_index, index[::-1]):
            extras[ADJ_LAYOUT] = getattr(held.pop("adj_t"), "layout", torch.sparse_csr)
            edge_index, extras[ADJ_VALUES] = index[::-1], values
    if edge_index is None:
        raise InputError("The Data has no edges: it needs an edge_index or an adj_t")
    if edge_index.size == 0:
        return np.empty((2, 0), np.int64)
    # Checked here, because structural features are computed before the Graph exists.
    return Graph(edge_index, np.zeros(n)).edge_index


def _take_features(
    held: dict[str, Any], extras: dict[str, Any], report: list[str], edge_index: Array, n: int
) -> tuple[Features, list[str] | None]:
    x = held.pop("x", None)
    x = numbers("x", x, "(nodes, features)") if isinstance(x, list | tuple) else x
    if x is not None and x.shape[0] != n:
        raise InputError(f"x has {x.shape[0]:,} rows, but num_nodes is {n:,}")
    if x is None or 0 in x.shape:
        extras[X_LAYOUT] = None
        ids = _plain(held.get("node_ids", ()))
        x, names = structural_features(edge_index, ids if len(ids) == n else range(n))
        report.append(f"Features: none given, so {len(names)} structural ones stand in")
        return x, names
    if is_sparse(x):
        extras[X_LAYOUT] = x.layout
        index, values = _entries(x)
        x = sparse.csr_array((values, tuple(index)), shape=tuple(x.shape))
    else:
        x = np.array(_plain(x))
        if x.ndim != 2 or x.dtype.kind != "f":
            extras["x"] = x
        x = x.reshape(n, -1)
    report.append(f"Features: {x.shape[1]:,} from x")
    return x, None


def _take_batch(held: dict[str, Any], n: int) -> Array | None:
    for derived in ("ptr", "num_nodes"):
        held.pop(derived, None)
    if "batch" not in held:
        return None
    batch = np.array(_plain(held.pop("batch")))
    if batch.shape != (n,) or batch.dtype.kind not in "iu" or batch.min() < 0:
        raise InputError(f"batch must give a graph number for each node, shape ({n},)")
    return batch.astype(np.int64)


def _labels(
    held: dict[str, Any], extras: dict[str, Any], report: list[str], n: int, count: int
) -> tuple[Array | None, Array | None, list[str] | None]:
    """Classes of nodes, classes of graphs, and the names of the classes."""
    if "y" not in held:
        report.append("Labels: none")
        return None, None, None
    y = np.atleast_1d(_plain(held["y"]))
    names = held.get("class_names") if count == 1 else held.get("class_names", [None])[0]
    if y.dtype.kind == "U":
        found, y = np.unique(y, return_inverse=True)
        names = found.tolist()
    elif names is None and is_plus_or_minus_one(y):
        y, names = (y + 1) / 2, ["-1", "1"]
    classes = _classes(y) if len(y) in (n, count) else None
    if classes is None:
        extras[NOT_CLASSES] = True
        report.append(
            f"Labels: none, since y of shape {y.shape} is not one class for each node or graph "
            "(regression and multi-label targets are not shown)"
        )
        return None, None, None
    # At least two, so that a single logit has a class on each side.
    if names is None:
        names = [f"Class {k}" for k in range(max(2, classes.max() + 1))]
    per_graph = len(y) == count
    report.append(f"Labels: {len(names):,} classes from y, per {'graph' if per_graph else 'node'}")
    return (None, classes, list(names)) if per_graph else (classes, None, list(names))


def _classes(y: Array) -> Array | None:
    """`y` as class numbers, or None if it holds quantities or several labels at once."""
    if y.dtype.kind not in "biuf":
        return None
    rows = y.reshape(len(y), -1).astype(float)
    if rows.shape[1] != 1:
        one_hot = np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all()
        return rows.argmax(axis=1) if one_hot and rows.shape[1] <= MAX_CLASSES else None
    values = np.nan_to_num(rows[:, 0], nan=UNLABELLED)
    if y.dtype.kind == "f":
        # Floats are classes only as 0, 1, 2, … with no gap: a count can be a whole number too.
        seen = np.setdiff1d(values, (UNLABELLED, 0, 1))
        if not np.array_equal(seen, np.arange(2, len(seen) + 2)):
            return None
    return np.maximum(values, UNLABELLED).astype(np.int64) if values.max() < MAX_CLASSES else None


def _mask(name: str, mask: Any, report: list[str], n: int) -> Array | None:
    if mask is None:
        return None
    mask = np.asarray(_plain(mask))
    if mask.ndim == 2 and len(mask) == n and mask.size:
        if mask.shape[1] > 1:
            report.append(f"{name}: the first of {mask.shape[1]} splits")
        mask = mask[:, 0]
    if mask.shape == (n,) and np.isin(mask, (0, 1)).all():
        return mask
    if mask.ndim == 1 and mask.dtype.kind == "i" and ((mask >= 0) & (mask < n)).all():
        return np.isin(np.arange(n), mask)
    report.append(f"{name}: unused, since shape {mask.shape} does not pick out nodes")
    return None


def _extra(name: str, value: Any, n: int, edges: int, count: int) -> tuple[str, Any]:
    """A copy of an attribute, under a key that says how to slice it."""
    if is_sparse(value):
        return SHARED + name, value.detach().clone()
    if isinstance(value, list):
        return (PER_GRAPH if len(value) == count > 1 else SHARED) + name, list(value)
    if not isinstance(value, torch.Tensor | np.ndarray):
        return SHARED + name, copy.copy(value)
    value = np.array(_plain(value))
    if value.ndim == 0:
        return SHARED + name, value
    # PyG's own rule for the attributes that batching shifts by the number of nodes.
    if ("index" in name or name == "face") and value.dtype.kind == "i" and value.ndim <= 2:
        in_range = ((value >= 0) & (value < n)).all()
        return (NODE_NUMBERS if in_range else SHARED) + name, value
    per_graph = count > 1 and len(value) == count
    if len(value) == edges and ("edge" in name or not (len(value) == n or per_graph)):
        # Labels of candidate links go with edge_label_index, whatever their number.
        prefix = SHARED if name == "edge_label" else "" if name.startswith("edge_") else PER_EDGE
    elif len(value) == n:
        prefix = PER_NODE if name.startswith("edge_") else ""
    else:
        prefix = PER_GRAPH if len(value) % count == 0 else SHARED
    return prefix + name, value
