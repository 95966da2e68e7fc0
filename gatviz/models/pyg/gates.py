"""Noticing attention that is no softmax which the tap reads, so that the trace can name it.

Whatever function makes the weights, attention multiplies two different things that both depend on
the nodes' features, and sums the products over nodes. Other layers do not. GCN, SAGE and GIN weigh
by constants, and an activation or a normalisation multiplies a tensor by a function of itself.

So each tensor that depends on the features carries a mark, and each product of two marked tensors
is followed to see whether it is summed. An axis is taken to run over nodes if it has their number.
"""

import math
import weakref
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch

from gatviz.models.pyg.record import Pass, Site
from gatviz.models.pyg.uses import CONTRACTIONS, PRODUCTS, flat

WHY = "it weighs nodes by something other than a softmax that gatviz can read"

GATHERS = frozenset({"getitem", "index_select"})
SPLITS = frozenset({"getitem", "chunk", "split", "unbind"})
DIVISIONS = frozenset({"div", "truediv", "itruediv"})
ADDITIONS = frozenset({"add", "iadd", "radd"})
SCATTERS = frozenset({"scatter_add", "scatter_reduce", "index_add", "segment_reduce"})
SUMS = SCATTERS | CONTRACTIONS | {"sum", "mean"}

# What a product is on its way to. Weights are attention once they are summed. Linear attention
# sums outer products into a summary, and is attention once the nodes multiply that.
WEIGHED, OUTER, SUMMARY = "weighed", "outer", "summary"


class Product(NamedTuple):
    title: str  # of the part of the model that computes it
    number: int


class Mark(NamedTuple):
    source: object  # shared by the tensors that are functions of one and the same
    rows: int = 0  # how many were gathered, one for each neighbour; 0 if it is not gathered
    ends: frozenset[Any] = frozenset({None})  # the indices that gathered it: two for a pair
    products: frozenset[Product] = frozenset()  # those that it holds, and that are being followed
    stage: str = ""


Marked = list[tuple[torch.Tensor, Mark]]


class Gates:
    """For one forward pass. `site` tells where in the model the running operation is."""

    def __init__(self, run: Pass, site: Callable[[], Site]) -> None:
        self._run, self._site = run, site
        sizes = np.bincount(run.batch)
        self._graphs, self._count = len(sizes), 0
        self._counts = {run.graph.n, *map(len, run.numberings.of_type.values())}
        self._lengths = (self._counts | {int(sizes.max())}) - {1}  # a dense batch is padded
        # By id. The references are weak, so that the model's tensors are freed as usual.
        self._marks: dict[int, tuple[weakref.ref[torch.Tensor], Mark]] = {}
        self._summed: set[Product] = set()
        for x in run.features:
            self._set(x, Mark(object()))

    def see(self, operation: str, inputs: list[Any], result: Any) -> None:
        operation = operation.strip("_")
        result = inputs[0] if operation == "setitem" else result
        results = [x for x in flat([result]) if torch.is_tensor(x) and x.is_floating_point()]
        if not results or operation.startswith("new_") or operation.endswith("_like"):
            return
        given = [x for x in flat(inputs) if torch.is_tensor(x)]
        if operation == "to" or operation.endswith("_as"):
            given = given[:1]  # the other lends only its type or shape
        marked = [(x, mark) for x in given if (mark := self._mark(x))]
        indices = [x for x in given[1:] if x.dtype in (torch.int32, torch.int64)]
        if not marked:
            # A model may make its own features, as from atomic numbers.
            is_per_node = results[0].dim() == 2 and len(results[0]) in self._counts
            if operation in ("linear", "embedding") and is_per_node:
                self._set(result, Mark(object()))
        elif operation in GATHERS and indices:
            self._set(result, self._gathered(*marked[0], indices[0]))
        else:
            for tensor in results:
                self._set(tensor, self._after(operation, marked, tensor))

    def was_read(self, alpha: torch.Tensor) -> None:
        """The tap has dealt with these weights, and so with the products that gave their scores."""
        if mark := self._mark(alpha):
            self._summed -= mark.products
            del self._marks[id(alpha)]

    def report(self) -> None:
        for title, _ in sorted(self._summed, key=lambda product: product.number):
            path = title.partition(" ")[0]  # it may be inside a part that is named already
            if not any(f"{path}.".startswith(f"{t.partition(' ')[0]}.") for t in self._run.unread):
                self._run.leave_out(title, WHY)

    def _mark(self, tensor: torch.Tensor) -> Mark | None:
        known = self._marks.get(id(tensor))
        return known[1] if known and known[0]() is tensor else None

    def _set(self, tensor: torch.Tensor, mark: Mark) -> None:
        self._marks[id(tensor)] = weakref.ref(tensor), mark

    def _gathered(self, tensor: torch.Tensor, mark: Mark, index: torch.Tensor) -> Mark:
        rows = index.numel()
        if mark.rows:  # some of the edges, or the edges in another order
            return mark._replace(rows=rows)
        if len(tensor) == self._graphs and len(tensor) not in self._counts:
            return mark  # each graph's row, handed to its nodes
        is_edges = rows > max(tensor.shape) or rows == self._run.graph.edge_index.shape[1]
        if not is_edges and len(index.unique()) == rows:
            if rows == len(tensor) == self._run.graph.n and not _pyg_module(self._site().frames[0]):
                self._run.numberings.reorder(index.flatten().numpy(force=True))
            return Mark(object())  # the nodes that pooling keeps
        sample = tuple(index.flatten()[:: rows // 16 + 1].tolist())  # enough to tell the two ends
        return Mark(object(), rows, frozenset({sample}))

    def _after(self, operation: str, marked: Marked, result: torch.Tensor) -> Mark:
        mark = marked[0][1] if len(marked) == 1 else _merged([mark for _, mark in marked])
        is_contraction = operation in CONTRACTIONS
        is_product = operation in PRODUCTS or (operation in DIVISIONS and mark.rows)
        is_projection = is_contraction and len(marked) == 1
        differ = len({own.source for _, own in marked}) > 1
        is_covariance = is_contraction and len(marked) > 1 and not self._has_nodes(result)
        if is_product and (differ or is_covariance):
            mark = self._multiplied(operation, marked, mark, result)
        if is_contraction or operation in SPLITS:
            mark = mark._replace(source=object())
        # A scatter may leave as many rows as it was given.
        has_rows = operation not in SCATTERS and (
            _has_rows(result, mark.rows) if mark.rows else self._has_nodes(result)
        )
        if not has_rows and mark.stage != SUMMARY:
            if operation in SUMS and mark.stage == OUTER:
                return Mark(mark.source, products=mark.products, stage=SUMMARY)
            if operation in SUMS and mark.stage == WEIGHED:
                self._summed |= mark.products
            return Mark(mark.source)
        # The product was a hidden layer's activation, or it mixed two inputs, as on a skip path.
        if is_projection or (operation in ADDITIONS and len(marked) > 1 and not mark.rows):
            return Mark(mark.source, mark.rows, mark.ends)
        return mark

    def _multiplied(self, operation: str, marked: Marked, mark: Mark, result: torch.Tensor) -> Mark:
        """`mark`, with this product added if it may be attention."""
        factors = [x for x, _ in marked]
        on_nodes = [x for x, own in marked if own.stage != SUMMARY and self._has_nodes(x)]
        if mark.rows:
            # A weight depends on both ends of an edge, or is one number for a whole message.
            weighs = any(len(own.ends) > 1 or _is_column(x, own.rows) for x, own in marked)
            return self._followed(mark, WEIGHED) if weighs else mark
        if mark.stage == SUMMARY:
            self._summed |= mark.products if on_nodes else set()
            return Mark(mark.source) if on_nodes else mark
        if len(on_nodes) < 2:
            return mark
        is_contraction = operation in CONTRACTIONS
        if len(on_nodes) > 2 or (
            any(map(self._is_square, factors))
            and (is_contraction or result.numel() > self._graphs * max(self._lengths) ** 2)
        ):
            # A matrix of weights. If the result is one too, it may yet be the scores of a softmax.
            mark = self._followed(mark, WEIGHED)
            self._summed |= mark.products
            return mark if self._is_square(result) else Mark(mark.source)
        if any(_is_column(x, length) for x in factors for length in self._lengths):
            return self._followed(mark, WEIGHED)  # a readout's weight on each node
        is_outer = result.numel() > max(x.numel() for x in factors) and not self._is_square(result)
        if is_outer or (is_contraction and not self._has_nodes(result)):
            return self._followed(mark, OUTER)
        return mark

    def _followed(self, mark: Mark, stage: str) -> Mark:
        site = self._site()
        if any("pool" in name or ".norm." in name for name in map(_pyg_module, site.frames)):
            return mark
        self._count += 1
        products = mark.products | {Product(site.title, self._count)}
        return mark._replace(products=products, stage=stage)

    def _has_nodes(self, tensor: torch.Tensor) -> bool:
        return not self._lengths.isdisjoint(tensor.shape)

    def _is_square(self, tensor: torch.Tensor) -> bool:
        return any(tensor.shape.count(length) > 1 for length in self._lengths)


def _pyg_module(frame: FrameType) -> str:
    name = frame.f_globals.get("__name__", "")
    return name if name.startswith("torch_geometric.") else ""


def _merged(marks: list[Mark]) -> Mark:
    return Mark(
        marks[0].source if len({mark.source for mark in marks}) == 1 else object(),
        max(mark.rows for mark in marks),
        frozenset().union(*(mark.ends for mark in marks)),
        frozenset().union(*(mark.products for mark in marks)),
        max(mark.stage for mark in marks),
    )


def _is_column(tensor: torch.Tensor, rows: int) -> bool:
    return tensor.numel() == rows and _has_rows(tensor, rows)


def _has_rows(tensor: torch.Tensor, rows: int) -> bool:
    """Whether it has the gathered rows still: in a list, or in a table of k for each node."""
    shape = tensor.shape
    leading = (math.prod(shape[: k + 1]) for k in range(len(shape)))
    return rows in leading or any(shape[0] * size == rows for size in shape[1:])
