"""Placing a dense softmax, over all pairs of nodes or over each graph's nodes, on the graph."""

import math
from typing import NamedTuple

import numpy as np
import torch

from gatviz.analysis.lookup import edge_keys, without_loops
from gatviz.core.arrays import Array
from gatviz.core.graph import places_within
from gatviz.data.pyg_values import to_numpy
from gatviz.models.pyg.record import MASKED, Pass, Site, TappedLayer

MAX_PAIRS = 8_000_000  # in one layer: all pairs of Cora's 2,708 nodes fit
NOT_NODES = "its rows and columns cannot be matched to the graph's nodes"
PADDING = -1


class Grid(NamedTuple):
    """How a tensor of weights is laid out."""

    nodes: Array  # (graphs, places): the node in each place, or PADDING
    target_axis: int | None  # None for a readout, where a whole graph is the target
    source_axis: int

    def arranged(self, tensor: torch.Tensor) -> torch.Tensor:
        """(graphs, targets, sources, heads)."""
        graphs, places = self.nodes.shape
        if self.target_axis is None:
            tensor = tensor.movedim(self.source_axis, -1).unsqueeze(-2)
        else:
            tensor = tensor.movedim((self.target_axis, self.source_axis), (-2, -1))
        return tensor.reshape(graphs, -1, tensor.shape[-2], places).permute(0, 2, 3, 1)

    def by_head(self, values: torch.Tensor, shape: torch.Size) -> torch.Tensor:
        """One value a head, shaped to multiply a tensor of `shape`."""
        axes = (self.target_axis, self.source_axis)
        others = [1 if axis in axes else size for axis, size in enumerate(shape)]
        return values.repeat(len(self.nodes)).view(others)


def grid(run: Pass, site: Site, shape: tuple[int, ...], dim: int) -> Grid | str | None:
    """The layout of a softmax; or why it has none, though it may be over nodes; or None."""
    width, found = shape[dim], None
    # Heads come before the two axes of nodes, as in torch, or after them, as in DenseGATConv.
    beside = [
        axis for axis in (dim - 1, dim + 1) if 0 <= axis < len(shape) and shape[axis] == width
    ]
    target = beside[0] if beside else None
    others = [size for axis, size in enumerate(shape) if axis not in (dim, target)]
    for nodes in run.numberings.latest(site.path):
        batch = run.batch[nodes]
        sizes = np.bincount(batch)
        graphs = len(sizes)
        if target is None and others[:1] == [graphs] and shape[0] == graphs and dim:
            layout = _padded(nodes, batch, width) if width == sizes.max() else None
        elif width == len(nodes) and (target is not None or graphs == 1):
            layout = nodes[None]
        elif target is not None and width >= sizes.max() and math.prod(others[:1]) % graphs == 0:
            layout = _padded(nodes, batch, width)
        else:
            layout = None
        if layout is None:
            if width > 1 and width in (len(nodes), sizes.max()):
                found = NOT_NODES
            continue
        if target is not None and int(((layout >= 0).sum(axis=1) ** 2).sum()) > MAX_PAIRS:
            return f"it has more than {MAX_PAIRS:,} pairs of nodes"
        return Grid(layout, target, dim)
    return found or (NOT_NODES if target is not None and width > 1 else None)


def _padded(nodes: Array, batch: Array, width: int) -> Array:
    """The layout that PyG's to_dense_batch makes."""
    layout = np.full((batch.max() + 1, width), PADDING)
    layout[batch, places_within(batch)] = nodes
    return layout


def attend(
    run: Pass, site: Site, layout: Grid, scores: torch.Tensor, alpha: torch.Tensor
) -> torch.Tensor:
    """Record α, and return it as the conditions want it."""
    real = layout.nodes != PADDING
    is_readout = layout.target_axis is None
    rows = np.ones((len(real), 1), bool) if is_readout else real
    pairs = rows[:, :, None] & real[:, None, :]
    allowed = np.ones_like(pairs)
    if not scores.min() > MASKED:
        masked = ((scores <= MASKED) & (alpha == 0)) | scores.isneginf()
        allowed = ~layout.arranged(masked).all(dim=-1).numpy(force=True)
    if (allowed & rows[:, :, None] & ~real[:, None, :]).any():
        if not real.all(axis=1).any():  # as with a class token or a virtual node
            run.leave_out(site, NOT_NODES)
            return alpha
        run.left_out[f"Part of the attention in {site.title} goes to unmasked padding."] = None

    alpha = run.steer_dense(scores, alpha, layout.source_axis)
    kept = pairs if is_readout else pairs & allowed
    arranged = layout.arranged(alpha)
    weights = arranged.flatten(0, 2) if kept.all() else arranged[torch.from_numpy(kept)]
    if is_readout:
        muted = run.add_readout(site, layout.nodes[real], to_numpy(weights))
    else:
        edges = _pairs(run, layout.nodes, kept)
        beyond = bool(edges.shape[1] == pairs.sum()) or not _along_edges(run, edges)
        muted = run.add(TappedLayer(site.path, dense=beyond), edges, to_numpy(weights, order="K"))
    return alpha * layout.by_head(alpha.new_tensor(~muted), alpha.shape) if muted.any() else alpha


def _pairs(run: Pass, nodes: Array, kept: Array) -> Array:
    """The kept pairs as edges. They are many, so the layers of one pass share them if they can."""
    if run.pairs is None or not all(map(np.array_equal, run.pairs[:2], (nodes, kept), strict=True)):
        edges = np.empty((2, np.count_nonzero(kept)), np.int64)
        for row, ends in zip(edges, (nodes[:, None, :], nodes[:, :, None]), strict=True):
            if len(row) == kept.size:
                row.reshape(kept.shape)[:] = ends
            else:
                row[:] = np.broadcast_to(ends, kept.shape)[kept]
        run.pairs = nodes, kept, edges
    return run.pairs[2]


def _along_edges(run: Pass, edges: Array) -> bool:
    """Whether a mask has kept the attention to the graph's own edges and self-loops."""
    n, own, links = run.graph.n, run.graph.edge_index, without_loops(edges)
    are_few = links.shape[1] <= own.shape[1]
    return are_few and bool(np.isin(edge_keys(links, n), edge_keys(own, n)).all())


def weigh_relations(
    run: Pass, site: Site, scores: torch.Tensor, alpha: torch.Tensor
) -> torch.Tensor:
    """HANConv's second softmax: for each node type in turn, over the relations into it."""
    call, types = site.call, run.graph.types
    if call is None or types is None or not run.layers or run.layers[-1].name != site.path:
        run.leave_out(site, "its relations are not the graph's own")
        return alpha
    x, edges = call.arguments["x_dict"], call.arguments["edge_index_dict"]
    into = [[key for key in edges if key[2] == kind] for kind in x if len(x[kind])]
    keys, layer = list(filter(None, into))[call.weighings], run.layers[-1]
    call.weighings += 1
    alpha = run.steer_dense(scores, alpha, 0)
    if layer.relation_weight is None:
        layer.relation_weight = np.zeros(len(types.relations))
    for key, weight in zip(keys, alpha.tolist(), strict=True):
        if key in types.relations:
            layer.relation_weight[types.relations.index(key)] = weight
    return alpha


def dot_product_scores(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> tuple[torch.Tensor, torch.Tensor]:
    """From the arguments of scaled_dot_product_attention, its scores and the values they weigh."""
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    scores = (query * (query.size(-1) ** -0.5 if scale is None else scale)) @ key.mT
    if is_causal:
        attn_mask = torch.ones(scores.shape[-2:], dtype=torch.bool, device=scores.device).tril()
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        return scores.masked_fill(~attn_mask, -torch.inf), value
    return (scores if attn_mask is None else scores + attn_mask), value
