"""Placing a softmax over edges, or over each graph's nodes, on the graph."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch_geometric import nn
from torch_geometric.utils import is_sparse, scatter, softmax

from gatviz.core.arrays import Array
from gatviz.data.pyg_typed import graph_edges
from gatviz.data.pyg_values import edge_list, to_numpy
from gatviz.models.pyg import internals
from gatviz.models.pyg.internals import Softmax
from gatviz.models.pyg.record import Call, Pass, Site, TappedLayer

# A score this low masks its edge. The bar is lower than for pairs, as edge scores can be large.
MASKED = -1e8
PASSING = ("propagate", "edge_updater", "_edge_updater")  # the last is ours, in hooks.py
OTHER_NODES = "it runs on other nodes than the graph's own, as after clustering"

Placed = tuple[TappedLayer, Array, Array | None, int | None]  # with its edges, relations and part


def attend(run: Pass, site: Site, over: Softmax, alpha: torch.Tensor, steer: bool = True) -> Any:
    """Record α, and return it as the conditions want it."""
    if type(site.module).__module__.startswith("torch_geometric.nn.pool"):
        run.leave_out(site, "it chooses nodes for pooling")
        return alpha
    edges = edges_of(site, over.index)
    nodes = _summarised(run, site, over, edges)
    placed = None if nodes is not None else _place(run, site, over, edges)
    if isinstance(placed, str):
        run.leave_out(site, placed)
        return alpha
    alpha = steered(run, over, alpha) if steer else alpha
    by_edge = alpha.movedim(over.dim, 0)
    weights = to_numpy(by_edge.reshape(len(by_edge), math.prod(by_edge.shape[1:])))
    if placed is not None:
        muted = run.add(placed[0], placed[1], weights, *placed[2:])
    elif nodes is not None:
        muted = run.add_readout(site, nodes, weights)
    if not muted.any():
        return alpha
    return (by_edge * alpha.new_tensor(~muted).view(by_edge.shape[1:])).movedim(0, over.dim)


def steered(run: Pass, over: Softmax, alpha: torch.Tensor) -> torch.Tensor:
    if not run.steered or not alpha.numel():
        return alpha
    scores, index, groups, dim = over
    top = scatter(scores, index, dim, groups, reduce="max").index_select(dim, index)
    masked = (scores <= MASKED) & (alpha == 0)
    return softmax(run.steer(scores, top, masked), index, None, groups, dim).to(alpha.dtype)


def edges_in_reach(site: Site) -> Iterator[torch.Tensor]:
    """Each list of edges that the running functions hold, nearest first, with targets in row 1."""
    is_reversed = site.call is not None and site.call.module.flow == "target_to_source"
    passing = [frame for frame in site.frames if frame.f_code.co_name in PASSING]
    # While messages pass, the edges are known. Elsewhere any variable may hold them.
    held = [passing[0].f_locals.get("edge_index")] if passing else []
    for frame in () if passing else site.frames:
        held += [frame.f_locals.get("edge_index"), *frame.f_locals.values()]
    for given in held:
        if passing and is_sparse(given):
            yield edge_list(given)
        elif _is_edge_index(given):
            yield edge_list(given).flip(0) if is_reversed else edge_list(given)


def _is_edge_index(value: Any) -> bool:
    is_index = torch.is_tensor(value) and value.dtype in (torch.int32, torch.int64)
    return is_index and value.layout == torch.strided and value.dim() == 2 and len(value) == 2


def edges_of(site: Site, targets: torch.Tensor) -> torch.Tensor | None:
    """The edges whose targets these are."""
    for edges in edges_in_reach(site):
        if _goes_by_relation(site):
            edges = edges[:, internals.relation_mask(site.frames[0])]
        if torch.equal(edges[1].long(), targets):
            return edges
    return None


def _goes_by_relation(site: Site) -> bool:
    return isinstance(site.module, nn.RGATConv) and (
        site.module.attention_mechanism == "within-relation"
    )


def _summarised(run: Pass, site: Site, over: Softmax, edges: torch.Tensor | None) -> Array | None:
    """The nodes that this softmax weighs, if it is a readout: one softmax for each graph."""
    if edges is not None:
        # As in AttentiveFP, a layer is a readout if each node has one edge, to its graph's row.
        from_each = _sizes(site.call) is not None and isinstance(_first(site.call), tuple | list)
        if not from_each or _relation(run, site) is not None:
            return None
        if not torch.equal(edges[0], torch.arange(edges.shape[1]).to(edges)):
            return None
    elif site.call is not None:
        return None
    for nodes in run.numberings.latest(site.path):
        if len(nodes) == len(over.index) and np.array_equal(run.batch[nodes], _view(over.index)):
            return nodes
    return None


def _place(run: Pass, site: Site, over: Softmax, edges: torch.Tensor | None) -> Placed | str:
    """Where on the graph the edges are, or why that cannot be said."""
    if edges is None:
        return "its softmax is not over the edges into each node"
    local, types, call = to_numpy(edges.long()), run.graph.types, site.call
    of_type = run.numberings.of_type
    if types is not None and of_type and call is not None and isinstance(call.module, nn.HGTConv):
        # HGTConv joins the edges of all relations, and takes one softmax across them.
        given = {key: edge_list(e) for key, e in call.arguments["edge_index_dict"].items()}
        if not _all_nodes(run, call) or not given.keys() <= set(types.relations):
            return OTHER_NODES
        parts = [graph_edges(of_type, key, _view(index)) for key, index in given.items()]
        relation = np.repeat([*map(types.relations.index, given)], [p.shape[1] for p in parts])
        return TappedLayer(site.path), np.hstack(parts), relation, None

    if types is not None and (key := _relation(run, site)) is not None:
        counts = len(of_type[key[0]]), len(of_type[key[2]])
        # Fewer rows than nodes are the first nodes, as trim_to_layer leaves them, unless pooled.
        sizes = _sizes(call) or counts
        if sizes != counts and not _starts_relation(run, key, edges):
            return OTHER_NODES
        part, name = types.relations.index(key), _without_relation(site.path, key)
        joins = name != site.path or isinstance(site.module, nn.HANConv)
        layer, relation = TappedLayer(name, per_relation=True), np.full(local.shape[1], part)
        return layer, graph_edges(of_type, key, local), relation, part if joins else None

    size = over.groups or run.graph.n
    sources, targets = _sizes(call) or (size, size)
    whole = _view(next(edges_in_reach(site))) if _goes_by_relation(site) else local
    nodes = run.numberings.nodes(whole, sources, min(targets, over.groups or targets))
    if nodes is None:
        return "its edges are not one of the data's relations" if len(of_type) > 1 else OTHER_NODES
    placed = local if nodes is run.numberings.own else nodes[local]
    kinds = None if call is None else call.arguments.get("edge_type")
    if types is None or kinds is None or kinds.shape != whole.shape[1:]:
        same = types is not None and np.array_equal(placed, run.graph.edge_index)
        return TappedLayer(site.path), placed, types.of_edge if types and same else None, None
    if len(kinds) and int(kinds.max()) >= len(types.relations):
        return "it has more relations than the data's edge_type"
    if not _goes_by_relation(site):
        return TappedLayer(site.path), placed, to_numpy(kinds), None
    relation = to_numpy(kinds[internals.relation_mask(site.frames[0])])
    return (
        TappedLayer(site.path, per_relation=True),
        placed,
        relation,
        internals.relation(site.frames[0]),
    )


def _view(index: torch.Tensor) -> Array:
    return index.numpy(force=True)


def _first(call: Call | None) -> Any:
    return None if call is None else next(iter(call.arguments.values()), None)


def _sizes(call: Call | None) -> tuple[int, int] | None:
    """How many sources and targets a layer was called with, going by its first argument."""
    given = _first(call)
    sides = [
        x for x in (given if isinstance(given, tuple | list) else [given]) if torch.is_tensor(x)
    ]
    if call is None or not sides:
        return None
    rows = [x.shape[call.module.node_dim if x.dim() > 2 else 0] for x in sides]
    return rows[0], rows[-1]


def _all_nodes(run: Pass, call: Call) -> bool:
    """Whether a typed layer has no more rows of any type than the graph has nodes of it."""
    of_type = run.numberings.of_type
    return all(len(x) <= len(of_type.get(kind, ())) for kind, x in _first(call).items())


def _starts_relation(run: Pass, key: Any, edges: torch.Tensor) -> bool:
    own = next(edge_list(given) for name, given in run.relation_edges if name == key)
    own, edges = (e[:, e[0] != e[1]] for e in (own, edges))  # layers add and remove self-loops
    return torch.equal(own[:, : edges.shape[1]], edges)


def _without_relation(path: str, key: Any) -> str:
    """The path of a layer, from that of its copy for one relation."""
    for spelled in (
        f"convs.<{'___'.join(key)}>",
        "__".join(key).replace(" ", "_").replace("-", "_"),
    ):
        path = f".{path}.".replace(f".{spelled}.", ".")[1:-1]
    return path


def _relation(run: Pass, site: Site) -> Any:
    """The relation of a HeteroData that a layer is running on, if it is one."""
    known = [key for key, _ in run.relation_edges]
    for key in known:
        if _without_relation(site.path, key) != site.path:
            return key
    if not known:
        return None
    arguments = site.call.arguments if site.call else {}
    by_relation = arguments.get("edge_index_dict")
    handed = by_relation.items() if isinstance(by_relation, Mapping) else run.relation_edges
    held = [arguments.get("edge_index"), *(f.f_locals.get("edge_index") for f in site.frames)]
    found = (key for edges in held for key, given in handed if given is edges and key in known)
    return next(found, None)
