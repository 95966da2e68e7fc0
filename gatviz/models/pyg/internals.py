"""Everything that leans on private parts of torch and PyG. Each has a test that would fail."""

from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, NamedTuple

import torch
from torch_geometric.utils import softmax

# A compiled call is bound to the original; Lightning's trainer holds whole data sets.
LEFT_BEHIND = ("_compiled_call_impl", "_trainer")
# Where PyG layers built with cached=True keep the first graph that they saw.
CACHES = ("_cached_edge_index", "_cached_adj_t", "_cached_x", "_cached_h")
# The last operation of PyG's softmax: a division, or one fused call where pyg-lib is installed.
DIVISIONS = frozenset({"div", "__truediv__", "true_divide", "div_", "__itruediv__"})
FUSED_SOFTMAX = "softmax_csr"
# What torch.sparse.softmax calls itself.
UNREAD_OPERATIONS = ("_sparse_softmax",)


def uncompiled(part: torch.nn.Module) -> torch.nn.Module:
    return dict(part.named_children()).get("_orig_mod", part)


class Softmax(NamedTuple):
    """A softmax of `scores` along `dim`, within each group of equal `index`."""

    scores: torch.Tensor
    index: torch.Tensor
    groups: int | None
    dim: int


def in_pyg_softmax(frame: FrameType) -> bool:
    return frame.f_code is softmax.__code__


def softmax_arguments(frame: FrameType) -> Softmax:
    """What a running call of PyG's softmax was given.

    Reading its frame finds the call however it was imported, and patches nothing in the process.
    """
    given = frame.f_locals
    index, groups = given["index"], given["num_nodes"]
    if index is None:
        index = torch.repeat_interleave(given["ptr"].flatten().diff())
    index = index.as_tensor() if hasattr(index, "as_tensor") else index
    return Softmax(given["src"], index.long(), groups, given["dim"] % given["src"].dim())


def relation_mask(message: FrameType) -> torch.Tensor:
    """The edges that RGATConv is normalising, as it goes through the relations one by one."""
    return message.f_locals["mask"]


def relation(message: FrameType) -> int:
    """The relation that those edges have, which they cannot tell if there are none."""
    return message.f_locals["r"]


def multi_head_attention(softmax: Callable[..., torch.Tensor]) -> Callable[..., Any]:
    """torch's own multi_head_attention_forward, calling `softmax` in place of its own."""
    function = torch.nn.functional.multi_head_attention_forward
    names = function.__globals__ | {"softmax": softmax, "has_torch_function": lambda _: False}
    return FunctionType(function.__code__, names, None, function.__defaults__)
