"""Recomputing only what a change made stale."""

from collections.abc import Callable
from types import MethodType
from typing import Any


class Memo:
    """Remembers each function's last call: `memo(f, a, b)` is `f(a, b)`.

    While the inputs stay the same, it returns the very same object. So the steps that take that
    object as an input are not run again either.
    """

    def __init__(self) -> None:
        self._last: dict[Any, tuple[tuple[Any, ...], Any]] = {}

    def __call__[T, *Inputs](self, compute: Callable[[*Inputs], T], *inputs: *Inputs) -> T:
        function, inputs_now = _unbound(compute, inputs)
        last = self._last.get(function)
        if last is None or not _same(last[0], inputs_now):
            last = self._last[function] = inputs_now, compute(*inputs)
        return last[1]

    def knows[*Inputs](self, compute: Callable[[*Inputs], Any], *inputs: *Inputs) -> bool:
        """Whether that call would return at once."""
        function, inputs_now = _unbound(compute, inputs)
        return function in self._last and _same(self._last[function][0], inputs_now)


def _unbound(compute: Any, inputs: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """A method's own object counts as its first input."""
    is_method = isinstance(compute, MethodType)
    return (compute.__func__, (compute.__self__, *inputs)) if is_method else (compute, inputs)


def _same(a: Any, b: Any) -> bool:
    """Plain values are compared by equality; arrays and other large objects by identity."""
    if a is b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b, strict=True))
    return type(a) is type(b) and isinstance(a, int | float | str | bytes | frozenset) and a == b
