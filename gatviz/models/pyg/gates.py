"""Noticing weights on neighbours that the tap cannot read, so that the trace can name them.

Such a weight has four steps. Rows of nodes are gathered, one for each neighbour. A gate, such as a
sigmoid, is computed from them. It multiplies something. The products are summed into fewer rows.
Each tensor carries a mark of how far along those steps it is. A readout's sigmoid, one number for
each node, needs no gathering.
"""

import math
import weakref
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from gatviz.models.pyg.record import Pass, Site
from gatviz.models.pyg.uses import flat

GATHERS = frozenset({"getitem", "index_select"})
PRODUCTS = frozenset({"mul", "multiply", "imul", "rmul"})
MIXES = frozenset({"add", "iadd", "radd"})
SUMS = frozenset({"scatter_add", "index_add", "segment_reduce", "sum", "mean"})
SUMS_OF_PRODUCTS = frozenset({"matmul", "bmm", "einsum"})

WHY = {
    "sigmoid": "it weighs what it sums by a sigmoid, not a softmax",
    "tanh": "it weighs what it sums by a tanh, not a softmax",
    "exp": "it weighs what it sums by an exp that is not first divided by each target's sum",
    "softmax": "its softmax is over a table of neighbours, not a list of edges",
}


@dataclass(eq=False)
class Gate:
    title: str  # of the part of the model that computes it
    kind: str  # a key of WHY
    input: weakref.ref[torch.Tensor]  # what it is computed from


class Mark(NamedTuple):
    rows: int  # how many were gathered
    gate: Gate | None = None
    has_weighed: bool = False


class Gates:
    """For one forward pass."""

    def __init__(self, nodes: int) -> None:
        self._nodes = nodes
        # By id. The references are weak, so that the model's tensors are freed as usual.
        self._marks: dict[int, tuple[weakref.ref[torch.Tensor], Mark]] = {}
        self._summed: dict[Gate | None, None] = {}

    def _mark(self, value: Any) -> Mark | None:
        known = self._marks.get(id(value))
        return known[1] if known and known[0]() is value else None

    def _set(self, tensor: torch.Tensor, mark: Mark) -> None:
        self._marks[id(tensor)] = weakref.ref(tensor), mark

    def see(self, operation: str, inputs: list[Any], result: Any) -> None:
        if not isinstance(result, torch.Tensor | tuple | list) or isinstance(result, torch.Size):
            return  # most operations only ask for a size or a type
        results = [x for x in flat([result]) if torch.is_tensor(x) and x.is_floating_point()]
        if not results:
            return
        operation = operation.strip("_")
        given = [x for x in flat(inputs) if torch.is_tensor(x)]
        if operation in GATHERS and not isinstance(given[0], torch.nn.Parameter):
            indices = [x for x in given[1:] if x.dtype in (torch.int32, torch.int64)]
            if indices and indices[0].numel() > 1:
                self._set(result, Mark(indices[0].numel()))
                return
        marks = [mark for mark in map(self._mark, given) if mark]
        if not marks:
            return
        mark = max(marks, key=lambda each: (each.has_weighed, each.gate is not None))
        # The gate was a hidden layer's activation, or it mixed two inputs, as on a skip path.
        if operation == "linear" or (mark.has_weighed and operation in MIXES and len(given) > 1):
            mark = Mark(mark.rows)
        elif mark.gate and operation in PRODUCTS | SUMS_OF_PRODUCTS and len(given) > 1:
            is_swish = any(x is mark.gate.input() for x in given)
            mark = Mark(mark.rows) if is_swish else mark._replace(has_weighed=True)
        for tensor in results:
            # A scatter may leave as many nodes as there were edges.
            if _has_rows(tensor, mark.rows) and not operation.startswith(("scatter", "index_add")):
                self._set(tensor, mark)
            elif mark.gate and mark.has_weighed and operation in SUMS | SUMS_OF_PRODUCTS:
                self._summed[mark.gate] = None

    def is_gate(self, kind: str, tensor: torch.Tensor, dim: int = 0) -> bool:
        """Whether this result of a function of that kind could weigh neighbours, or nodes."""
        mark = self._mark(tensor)
        if mark is None:
            return kind == "sigmoid" and tensor.shape in ((self._nodes,), (self._nodes, 1))
        if kind == "softmax":
            return dim != 0 and len(tensor) * tensor.shape[dim] == mark.rows != len(tensor)
        # A tanh on every channel is an activation.
        return kind != "tanh" or tensor.numel() == mark.rows

    def start(self, tensor: torch.Tensor, kind: str, site: Site, given: Any) -> None:
        mark = self._mark(tensor) or Mark(self._nodes)
        self._set(tensor, Mark(mark.rows, Gate(site.title, kind, weakref.ref(given))))

    def was_read(self, alpha: torch.Tensor) -> None:
        """The tap has dealt with these weights, and so with any gate that they were made from."""
        if mark := self._mark(alpha):
            self._summed.pop(mark.gate, None)
            self._set(alpha, Mark(mark.rows))

    def report(self, run: Pass) -> None:
        for gate in filter(None, self._summed):
            if gate.title not in run.unread:
                run.leave_out(gate.title, WHY[gate.kind])


def _has_rows(tensor: torch.Tensor, rows: int) -> bool:
    """Whether it has the gathered rows still: in a list, or in a table of k for each node."""
    shape = tensor.shape
    leading = (math.prod(shape[: k + 1]) for k in range(len(shape)))
    return rows in leading or any(shape[0] * size == rows for size in shape[1:])
