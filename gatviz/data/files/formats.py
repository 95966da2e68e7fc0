"""Which reader a file needs, told from its contents."""

import json
import re

from gatviz.core.errors import InputError
from gatviz.data.files import archives

EXPECTED = "expected a table (CSV or xlsx), GraphML, GEXF, GML, JSON or npz"
REFUSED = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file; save it as xlsx or CSV",
    b"\x93NUMPY": "is a single array; save the arrays by name with numpy.savez",
    b"\x80": "looks like a pickle, which is unsafe to open; save the graph as npz or CSV",
    b"%PDF": f"is a PDF; {EXPECTED}",
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0"), f"is an image; {EXPECTED}"),
    b"PAR1": "is Parquet; save it as CSV",
    b"%%MatrixMarket": "is Matrix Market; save it as an edge list",
    b"*Vertices": "is Pajek; save it as GraphML or an edge list",
    b"*vertices": "is Pajek; save it as GraphML or an edge list",
}
BY_START = {
    "xml": re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|graphml|gexf|html)"),
    "json": re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{])'),
    "gml": re.compile(rb"((#|Creator|Version)[^\n]*\n|\s)*graph\s*\["),
}
BY_SUFFIX = {"graphml": "xml", "gexf": "xml", "xml": "xml", "json": "json", "gml": "gml"}


def format_of(name: str, content: bytes) -> str:
    """One of "table", "npz", "xml", "json" and "gml"."""
    for start, advice in REFUSED.items():
        if content.startswith(start):
            raise InputError(f"{name} {advice}")
    if content.startswith(archives.ZIP):
        parts = archives.members(name, content)
        if any(part.startswith("xl/") for part in parts):
            return "table"
        if any(part.endswith(".npy") for part in parts):
            return "npz"
        raise InputError(f"{name} is neither xlsx nor npz; unpack it, or save it as xlsx or CSV")
    if re.search(rb"[\x01-\x08]", content[:1_000]) and json.detect_encoding(content) == "utf-8":
        raise InputError(f"{name} is not a text file; {EXPECTED}")
    # Without byte-order marks and zeros, ASCII looks the same in UTF-8, -16 and -32.
    start = content[:4_000].translate(None, b"\0\xef\xbb\xbf\xfe\xff")
    for kind, pattern in BY_START.items():
        if pattern.match(start):
            return kind
    return BY_SUFFIX.get(name.lower().removesuffix(".gz").rpartition(".")[2], "table")
