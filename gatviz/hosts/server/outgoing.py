"""The files that a visitor can download, written piece by piece. Worker processes run this."""

import gzip
import io
from collections.abc import Callable
from typing import Any, NamedTuple

from gatviz.core.trace import Trace
from gatviz.hosts.server.worker import Reporter

PIECE_BYTES = 2**18  # a frame may have to wait behind one piece: 0.2 s at 10 Mbit/s


class Piece(NamedTuple):
    gzipped: bytes


class Pieces(io.RawIOBase):
    """A file that reports each full piece as soon as it has one, and keeps only the rest."""

    def __init__(self, progress: Reporter) -> None:
        self.progress, self.rest = progress, bytearray()

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.rest += content
        while len(self.rest) > PIECE_BYTES:
            self.progress(Piece(gzip.compress(self.rest[:PIECE_BYTES], 1)))
            del self.rest[:PIECE_BYTES]
        return len(content)


def figure(
    trace: Trace, plot: str, options: dict[str, Any], caption: str, format: str, progress: Reporter
) -> bytes:
    # Matplotlib is slow to import, and most visitors never need it.
    from gatviz.figures.graph import plot_graph
    from gatviz.figures.matrix import plot_matrix
    from gatviz.figures.saving import saved

    draw = {"graph": plot_graph, "matrix": plot_matrix}[plot]
    return saved(draw, trace, options, caption, format)


def whole(make: Callable[..., bytes], progress: Reporter) -> bytes:
    """For a file that is made all at once."""
    file = Pieces(progress)
    file.write(make(progress=progress))
    return bytes(file.rest)


def table(write: Callable[[Any], None], progress: Reporter) -> bytes:
    """Returns the end of the file, which follows its pieces."""
    file: Any = Pieces(progress)
    # Without a byte-order mark, Excel garbles names that are not in Latin script.
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        write(text)
    return bytes(file.rest)
