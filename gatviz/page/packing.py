"""Columns as bytes, for a websocket or a file. scripts/packing.js reads them back."""

import json
from functools import cache
from typing import Any

import numpy as np

from gatviz.core.arrays import Array

Columns = dict[str, Any]

ALIGNMENT = 4  # a typed array must start at a multiple of its item size


def rounded(values: Array, decimals: int) -> Array:
    """Whole multiples of the last digit that the page shows."""
    whole = np.rint(np.multiply(values, 10**decimals, dtype=float))
    return whole.astype(np.uint16 if decimals <= 4 else np.uint32)


def pack(value: Any) -> bytes:
    """The length of a JSON header, the header, then each array that the header points to."""
    body = bytearray()

    def point_to(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        array = np.frombuffer(item, np.uint8) if isinstance(item, bytes) else item
        pointer = {"$array": [_name(array.dtype), len(body), array.size]}
        body.extend(array.tobytes())
        body.extend(bytes(-len(body) % ALIGNMENT))
        return pointer

    header = json.dumps(value, default=point_to, separators=(",", ":")).encode()
    header += b" " * (-len(header) % ALIGNMENT)
    return len(header).to_bytes(4, "little") + header + body


@cache
def _name(dtype: np.dtype) -> str:
    return dtype.name  # NumPy works this out anew each time, and slowly
