"""A private copy of a torch module, also where `copy.deepcopy` fails or falls short."""

import copy
from collections import OrderedDict
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from gatviz.models.pyg.internals import CACHES, LEFT_BEHIND, uncompiled


@torch.inference_mode(False)  # or the copy's tensors would be stuck in the caller's mode
def private_copy(module: torch.nn.Module) -> torch.nn.Module:
    """An uncompiled copy in evaluation mode. It shares what cannot be copied, such as locks."""
    parts = list(module.modules())
    plain = [part for part in parts if uncompiled(part) is part and not _scripted(part)]
    # Make empty copies first, so that references between parts can point to them.
    memo: dict[int, Any] = {id(part): object.__new__(type(part)) for part in plain}
    memo |= {id(part): memo[id(uncompiled(part))] for part in parts if uncompiled(part) is not part}
    with _DetachedCopies():
        for part in plain:
            state = vars(memo[id(part)])
            for name, value in vars(part).items():
                state[name] = None if name in LEFT_BEHIND or name in CACHES else _copy(value, memo)
            if state.keys() & CACHES:
                state["cached"] = False
            if isinstance(part, torch.nn.DataParallel):
                state["device_ids"] = []  # one device and one thread, where the tap can see it
    twin = _copy(module, memo)
    twin.eval()
    return twin


def _scripted(part: torch.nn.Module) -> bool:
    return isinstance(part, torch.jit.ScriptModule)


def _copy(value: Any, memo: dict[int, Any]) -> Any:
    if id(value) in memo:
        return memo[id(value)]
    # Containers go item by item, so that one awkward item does not leave them shared.
    if type(value) in (dict, OrderedDict):
        twin = memo[id(value)] = type(value)()
        twin.update((key, _copy(item, memo)) for key, item in value.items())
        return twin
    if type(value) is list:
        twin = memo[id(value)] = []
        twin.extend(_copy(item, memo) for item in value)
        return twin
    if isinstance(value, FunctionType) and value.__closure__:
        return _rebound(value, memo)
    known = len(memo)
    try:
        return copy.deepcopy(value, memo)
    except Exception:
        while len(memo) > known:  # forget the copies that were left unfinished
            memo.popitem()
        return value


def _rebound(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    """`lambda x: self.conv(x)` has to call the twin's layer, not the user's."""

    def rebound(cell: CellType) -> CellType:
        filled = cell != CellType()
        return CellType(memo[id(cell.cell_contents)]) if filled and is_part(cell) else cell

    def is_part(cell: CellType) -> bool:
        return isinstance(cell.cell_contents, torch.nn.Module) and id(cell.cell_contents) in memo

    cells = tuple(map(rebound, function.__closure__ or ()))
    twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    vars(twin).update(vars(function))
    return twin


class _DetachedCopies(TorchFunctionMode):
    """torch refuses to copy a tensor with a history, such as an α kept from the last step."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))
