"""Bytes as text."""

import json

from gatviz.core.errors import InputError


def decode(name: str, content: bytes) -> str:
    """UTF-8, -16 or -32. A legacy code page is refused, since a wrong guess would alter names."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, row {row}: this is not UTF-8 text; "
            "save the file with UTF-8 encoding (in Excel, as 'CSV UTF-8' or xlsx)"
        ) from None
