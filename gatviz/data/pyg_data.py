"""A PyTorch Geometric `Data`, `HeteroData`, `Batch` or dataset as a Graph."""

import warnings
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch, Data, Dataset, HeteroData
from torch_geometric.utils import dense_to_sparse, is_sparse

from gatviz.core.arrays import Array, Features, frozen, numbers
from gatviz.core.batches import NOTE, PER_EDGE
from gatviz.core.errors import InputError
from gatviz.core.graph import MASKS, MAX_CLASSES, Graph, Types
from gatviz.data import molecules, pyg_typed
from gatviz.data.pyg_truth import node_mask, truth
from gatviz.data.pyg_values import edge_list, entries, extra, per_node, plain, to_scipy
from gatviz.data.structural import structural_features

# What it takes to hand a model the Data back as it was.
X_LAYOUT = NOTE + "x layout"  # of sparse features; None when there were no features
ADJ_LAYOUT = NOTE + "adj_t layout"
ADJ_VALUES = PER_EDGE + "adj_t"

AS_TYPED = "pass a bipartite graph as a HeteroData with two node types"
UNDERSTOOD = {"y", "node_ids", "n_id", "class_names", "elements", "bond_orders", "relation_names"}
UNDERSTOOD |= {"smiles", "edge_type", *MASKS, *pyg_typed.NAMES}


def convert(data: Any) -> Graph:
    """The Graph of a Data, a Batch, or a list or Dataset of Data. It shares no memory with them."""
    with warnings.catch_warnings():
        # With no features PyG counts the nodes from the edges, which is all that anyone can do.
        warnings.filterwarnings("ignore", "Unable to accurately infer 'num_nodes'")
        data, first = _one_data(data)
        if isinstance(data, HeteroData):
            named = (store.class_names for store in first.stores if "class_names" in store)
            return pyg_typed.convert(data, _common(first, next(named, None)))
        n = data.num_nodes
    if not n:
        raise InputError("The Data has no nodes")
    held = {name: value for name, value in data.to_dict().items() if value is not None}
    class_names, elements, bond_orders, relation_names = (
        _common(first, getattr(first, name, None))
        for name in ("class_names", "elements", "bond_orders", "relation_names")
    )
    extras: dict[str, Any] = {}
    report: list[str] = []

    edge_index = _take_edges(held, extras, n)
    x, feature_names = _take_features(held, extras, report, edge_index, n)
    batch = _take_batch(held, n)
    count = 1 if batch is None else int(batch.max()) + 1
    y: Any = held.get("y")
    if count > 1 and torch.is_tensor(y) and y.is_floating_point() and y.dim() == 1:
        # Batching lays each graph's several targets end to end.
        is_joined = len(y) == count * np.size(plain(first.y))
        y = y.reshape(count, -1) if is_joined and len(y) not in (n, edge_index.shape[1]) else y
    known = truth(y, class_names, n, count, report)
    if batch is None and len(known.get("graph_y", known.get("targets", ()))) == 1:
        batch = np.zeros(n, np.int64)
    known |= {name: node_mask(name, held.get(name), n, report) for name in MASKS}
    known |= _looks(held, edge_index, np.zeros(n, int) if batch is None else batch, report)
    if elements is not None:
        known["names"] = molecules.one_hot_meanings("elements", elements, x, "x")
    if bond_orders is not None:
        orders, rows = numbers("bond_orders", bond_orders, "(kinds,)"), plain(held.get("edge_attr"))
        known["bonds"] = molecules.one_hot_meanings("bond_orders", orders, rows, "edge_attr")
    extras |= dict(extra(*item, n, edge_index.shape[1], count) for item in held.items())
    if unused := sorted(held.keys() - UNDERSTOOD - ({"pos"} if "positions" in known else set())):
        report.append(f"Read only by your own model: {', '.join(unused)}")

    ids = per_node(held.get("node_ids"), n) or per_node(held.get("n_id"), n)
    ids = ids and list(map(str, ids))
    distinct = ids is not None and len(set(ids)) == n
    graph = Graph(
        edge_index,
        x,
        node_ids=plain(held["node_ids"]) if count == 1 and "node_ids" in held else None,
        feature_names=feature_names,
        batch=batch,
        types=_relations(extras.get("edge_type"), relation_names, n),
        extras=extras,
        **known,
    )
    if ids and distinct:
        graph.node_ids = ids
    if ids and count > 1:
        graph.own_ids = ids
    direction = "directed" if graph.directed else "undirected"
    graphs = f" in {count:,} graphs" if count > 1 else ""
    graph.report = (f"{n:,} nodes and {graph.edge_count:,} {direction} edges{graphs}", *report)
    return graph


def _common(data: Any, value: Any) -> Any:
    """A list that describes every graph alike. A Batch holds it once for each."""
    return value[0] if isinstance(data, Batch) and isinstance(value, list) else value


def _looks(
    held: dict[str, Any], edge_index: Array, batch: Array, report: list[str]
) -> dict[str, Any]:
    """Graph's names, positions and bonds, as far as the data gives them."""
    n, looks = len(batch), {}
    smiles = np.atleast_1d(held.get("smiles", ()))
    if smiles.dtype.kind == "U" and smiles.shape == (batch.max() + 1,):
        looks = molecules.from_smiles(smiles.tolist(), edge_index, batch, report)
    if names := next(filter(None, (per_node(held.get(key), n) for key in pyg_typed.NAMES)), None):
        looks["names"] = names
    positions = plain(held.get("pos"))
    if np.shape(positions) == (n, 2) and np.isfinite(positions).all():
        looks["positions"] = positions
    return looks


def _relations(edge_type: Array | None, names: Any, n: int) -> Types | None:
    """One kind of node and several kinds of edge, as RGATConv takes them."""
    if edge_type is None or edge_type.ndim != 1 or edge_type.dtype.kind not in "iu":
        return None
    count = int(edge_type.max(initial=0)) + 1
    if edge_type.min(initial=0) < 0 or count > 100 * MAX_CLASSES:
        return None
    if names is not None and len(names) < count:
        raise InputError(f"relation_names has {len(names)} names for {count} relations")
    relations = tuple(
        ("node", str(name), "node") for name in (range(count) if names is None else names)
    )
    return Types(("node",), np.zeros(n, np.int64), relations, frozen(edge_type.astype(np.int64)))


def _one_data(data: Any) -> tuple[Any, Any]:
    """All the graphs as one, and the first of them."""
    graphs = list(data) if isinstance(data, list | tuple | Dataset) else [data]
    if not graphs:
        raise InputError("The list or dataset holds no graphs")
    for graph in graphs:
        if not isinstance(graph, Data | HeteroData):
            raise InputError(f"Expected a PyTorch Geometric Data, not {type(graph).__name__}")
        x = getattr(graph, "x", None)
        is_pair = isinstance(x, list | tuple) and any(map(torch.is_tensor, x))
        if is_pair or ("x_s" in graph and "x_t" in graph):
            raise InputError(f"This Data has two sets of nodes: {AS_TYPED}")
    graphs = list(map(_from_dense, graphs))
    if len(graphs) == 1:
        return graphs[0], graphs[0]
    try:
        return Batch.from_data_list(graphs), graphs[0]
    except (KeyError, RuntimeError, TypeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The graphs need matching attributes to be batched: {cause}") from error


def _from_dense(data: Any) -> Any:
    """What PyG's ToDense made, with its edges as a list again and without its padding."""
    adj: Any = getattr(data, "adj", None)
    if "edge_index" in data or not torch.is_tensor(adj) or adj.shape != adj.shape[:1] * 2:
        return data
    real = data.mask.bool() if "mask" in data else adj.new_ones(len(adj), dtype=torch.bool)
    held = {
        name: value[real] if torch.is_tensor(value) and value.shape[:1] == real.shape else value
        for name, value in data.items()
        if name not in ("adj", "mask", "num_nodes")
    }
    edge_index, weight = dense_to_sparse(adj.to_dense()[real][:, real])
    return Data(**held | {"edge_weight": weight}, edge_index=edge_index, num_nodes=int(real.sum()))


def _take_edges(held: dict[str, Any], extras: dict[str, Any], n: int) -> Array:
    edge_index = None
    if "edge_index" in held:
        edge_index = np.asarray(plain(edge_list(held.pop("edge_index"))))
    if "adj_t" in held:
        adj_t = held["adj_t"]
        if adj_t.size(0) != adj_t.size(1):
            raise InputError(f"adj_t is not square: {AS_TYPED}")
        index, values = entries(adj_t)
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
        ids = plain(held.get("node_ids", ()))
        x, names = structural_features(edge_index, ids if len(ids) == n else range(n))
        report.append(f"Features: none given, so {len(names)} structural ones stand in")
        return x, names
    if is_sparse(x):
        extras[X_LAYOUT] = x.layout
        x = to_scipy(x)
    else:
        x = np.array(plain(x))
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
    batch = np.array(plain(held.pop("batch")))
    if batch.shape != (n,) or batch.dtype.kind not in "iu" or batch.min() < 0:
        raise InputError(f"batch must give a graph number for each node, shape ({n},)")
    return batch.astype(np.int64)
