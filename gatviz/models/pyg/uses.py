"""Telling dense attention from a softmax over classes that happens to have the same shape.

Attention goes on to weigh something. So the result of each dense softmax is followed through the
operations that come after it, until one of them is a product.
"""

from collections.abc import Hashable
from typing import Any

import torch

CONTRACTIONS = frozenset(
    {"matmul", "rmatmul", "mm", "bmm", "mv", "dot", "einsum", "tensordot"}
    | {"addmm", "baddbmm", "linear", "sparse_mm", "spmm"}
)
PRODUCTS = CONTRACTIONS | {"mul", "multiply", "imul", "rmul", "addcmul"}


class Uses:
    """Each softmax is known by its `line`: the place in the model's code that calls it."""

    def __init__(self) -> None:
        self.not_attention: set[Hashable] = set()  # remembered from one pass to the next
        # By id, each tensor made from a softmax that has weighed nothing yet. Holding the tensor
        # keeps its id from being reused.
        self.followed: dict[int, tuple[torch.Tensor, set[Hashable]]] = {}
        self._used: set[Hashable] = set()

    def follow(self, alpha: torch.Tensor, line: Hashable) -> None:
        if line not in self._used:
            self.followed[id(alpha)] = alpha, {line}

    def see(self, operation: str, inputs: list[Any], result: Any) -> None:
        sources = [self.followed[id(x)][1] for x in flat(inputs) if id(x) in self.followed]
        lines = set().union(*sources)
        if lines and operation.strip("_") in PRODUCTS:
            self._used |= lines
            self.followed = {k: v for k, v in self.followed.items() if v[1] - self._used}
        elif lines:
            self.followed |= {id(x): (x, lines) for x in flat([result]) if torch.is_tensor(x)}

    def settle(self) -> bool:
        """End a pass. True if it took a softmax for attention that was not, and must be redone."""
        unused = set().union(*(lines for _, lines in self.followed.values())) - self._used
        self.not_attention |= unused
        self.followed = {}
        return bool(unused)


def flat(items: list[Any]) -> list[Any]:
    return [x for item in items for x in (item if isinstance(item, list | tuple) else [item])]
