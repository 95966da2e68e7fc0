"""Arrays that took long to work out, kept in the user's cache folder for the next start.

Only the built-in graphs come here. A file that is missing, stale, damaged or cannot be written
means only that the work is done again.
"""

import hashlib
import io
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse

from gatviz.core.arrays import Array
from gatviz.core.atomic import write_atomically
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.data.downloads import cache_folder

PACKAGE = Path(__file__).parents[1]
# The code whose results are kept.
SOURCES = ("core/*.py", "layout/*.py", "state/runs.py", "data/scenes.py")


class Entry(NamedTuple):
    """One file. It is stale unless it was written with the same `key` and by the same code."""

    name: str
    key: str

    @classmethod
    def of(cls, name: str, graph: Graph) -> Entry:
        x, digest = scipy.sparse.coo_array(graph.x), hashlib.sha256()
        masks = graph.train_mask, graph.val_mask, graph.test_mask
        for array in (graph.edge_index, x.shape, x.data, *x.coords, graph.labels, *masks):
            digest.update(b"none" if array is None else np.asarray(array).tobytes())
        return cls(name, digest.hexdigest())

    def part(self, name: str, key: str = "") -> Entry:
        """The entry for something that follows from this one."""
        return Entry(f"{self.name}-{name}", f"{self.key} {key}")

    def read(self) -> dict[str, Array] | None:
        # zipfile and NumPy have many ways to fail. The archive's checksums catch a changed byte.
        with suppress(Exception), np.load(io.BytesIO(self._path().read_bytes())) as file:
            arrays = dict(file)
            if arrays.pop("stamp") == self._stamp():
                return arrays
        return None

    def write(self, arrays: dict[str, Array]) -> None:
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, stamp=self._stamp(), **arrays)
        with suppress(OSError, InputError):
            path, data = self._path(), os.environ.get("GATVIZ_DATA")
            if not (data and path.is_relative_to(Path(data).expanduser().resolve())):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, archive.getvalue())

    def _path(self) -> Path:
        folder = Path(os.environ.get("GATVIZ_CACHE") or cache_folder() / "trained")
        return folder.expanduser().resolve() / f"{self.name}.npz"

    def _stamp(self) -> str:
        return f"{self.name} {self.key} {code_version()}"


@cache
def code_version() -> str:
    paths = sorted(path for pattern in SOURCES for path in PACKAGE.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    return f"{digest} {np.__version__} {scipy.__version__}"
