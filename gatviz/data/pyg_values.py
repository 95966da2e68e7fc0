"""Tensors and attributes of PyG data as plain arrays that share no memory with them."""

import copy
from typing import Any, Literal

import numpy as np
import torch
from scipy import sparse
from torch_geometric.utils import is_sparse, to_edge_index

from gatviz.core.arrays import Array
from gatviz.core.batches import NODE_NUMBERS, PER_EDGE, PER_GRAPH, PER_NODE, SHARED


def to_numpy(tensor: torch.Tensor, order: Literal["C", "K"] = "C") -> Array:
    """A copy in main memory. Half precision widens, since NumPy has no bfloat16."""
    half = tensor.dtype in (torch.float16, torch.bfloat16)
    return (tensor.float() if half else tensor).numpy(force=True).copy(order)


def plain(value: Any) -> Any:
    return to_numpy(value) if isinstance(value, torch.Tensor) else value


def edge_list(edges: Any) -> torch.Tensor:
    """(2, edges), in the order in which a layer walks an edge_index or a sparse adj_t."""
    if is_sparse(edges):
        return to_edge_index(edges)[0].flip(0)
    return edges.as_tensor() if hasattr(edges, "as_tensor") else edges


def entries(matrix: Any) -> tuple[Array, Array]:
    """The indices and values of a sparse matrix."""
    if isinstance(matrix, torch.Tensor):
        # to_edge_index would mark the user's own tensor as coalesced, without coalescing it.
        matrix = matrix.detach().cpu().to_sparse_coo().coalesce()
    index, values = to_edge_index(matrix)
    return to_numpy(index), to_numpy(values)


def to_scipy(matrix: Any) -> sparse.csr_array:
    index, values = entries(matrix)
    return sparse.csr_array((values, tuple(index)), shape=tuple(matrix.shape))


def per_node(value: Any, n: int) -> list[Any] | None:
    """`value` as a list with an entry for each node, if it is one. Batching nests such lists."""
    if isinstance(value, torch.Tensor | np.ndarray):
        return value.tolist() if value.shape == (n,) else None
    if not isinstance(value, list | tuple):
        return None
    if all(isinstance(item, list | tuple | np.ndarray) for item in value):
        value = [entry for item in value for entry in item]
    return list(value) if len(value) == n else None


def extra(name: str, value: Any, n: int, edges: int, count: int) -> tuple[str, Any]:
    """A copy of an attribute, under a key that says how to slice it."""
    if is_sparse(value):
        return SHARED + name, value.detach().clone()
    if isinstance(value, list):
        return (PER_GRAPH if len(value) == count > 1 else SHARED) + name, list(value)
    if not isinstance(value, torch.Tensor | np.ndarray):
        return SHARED + name, copy.copy(value)
    value = np.array(plain(value))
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
