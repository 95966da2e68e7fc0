"""Named columns, which is what every kind of input becomes before they are given roles."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.arrays import Array, Features, detached
from gatviz.core.errors import InputError, listing, quote
from gatviz.data import limits
from gatviz.data.files import names

TEXT = np.dtypes.StringDType()  # a quarter of the memory of Python strings
INVISIBLE = str.maketrans("\u00a0", " ", "\u200b\ufeff")
UNUSED = "unused"
Whereabouts = Callable[[Any], str]  # from a row's number to where it is, to start a message


class NoSuchColumn(InputError):
    """A choice names a column that is not there, as when a file has changed since."""


@dataclass(eq=False)
class Column:
    name: str
    values: Features  # text or a number for each row, or numbers of shape (rows, k)
    position: int | None = None  # which stands for the name when there is no header
    hint: str = ""  # the role that the file's format gives it
    role: str = ""
    why: str = ""  # it is unused

    @cached_property
    def key(self) -> str:
        return names.key(self.name)

    @property
    def ref(self) -> str | int:
        """What to pass to `load` for this column."""
        return self.name if self.position is None else self.position

    @property
    def is_vector(self) -> bool:
        return self.values.ndim == 2

    @property
    def text(self) -> Array:
        return as_text(self.values)

    @cached_property
    def coded(self) -> tuple[list[str], Array]:
        """The distinct values as text, and each row's place among them."""
        if self.values.dtype == TEXT:
            return factorise(self.values.tolist())
        distinct, codes = np.unique(self.values, axis=0, return_inverse=True)
        return as_text(distinct).tolist(), codes

    def leave(self, why: str) -> None:
        self.role, self.why = UNUSED, why


@dataclass(eq=False)
class Frame:
    name: str
    columns: list[Column]
    n: int
    place: Whereabouts
    has_header: bool = True
    decimal: str | None = "."  # None if nothing shows which mark the numbers use
    unsure: str = ""  # the marks that may then be for thousands
    holds: str = ""  # "edges", "nodes" or "attributes", once that is known
    header_in_doubt: bool = False

    @property
    def free(self) -> list[Column]:
        """The columns that have no role yet."""
        return [column for column in self.columns if not column.role]

    def first_with(self, column: Column, code: int) -> str:
        """Where the value with this place in `column.coded` first occurs."""
        return self.place(int(np.argmax(column.coded[1] == code)))

    def bad_value(self, column: Column, code: int, advice: str) -> InputError:
        value = f"{quote(column.name)} is {quote(column.coded[0][code])}"
        return InputError(f"{self.first_with(column, code)}: {value}{advice}")

    def find(self, ref: Any, option: str) -> Column:
        """The column that a user means by `ref`."""
        exact = [c for c in self.columns if str(ref) in (c.name, str(c.position))]
        alike = [c for c in self.columns if c.name.casefold() == str(ref).strip().casefold()]
        if len(found := exact or alike) == 1:
            return found[0]
        if not self.columns:
            raise NoSuchColumn(f"{option}={quote(ref)} names a node column, but none was given")
        offer = listing([repr(column.ref) for column in self.columns if column.name], 20)
        raise NoSuchColumn(f"{option}={quote(ref)} is not a column of {self.name}; it has {offer}")


def from_pandas(name: str, table: Any) -> Frame:
    """A DataFrame's index and columns, with their own types."""
    table = table.to_frame() if table.ndim == 1 else table
    limits.check(name, table.size, limits.MAX_VALUES, "values")
    labelled = table.columns.dtype.kind != "i"
    frame = Frame(name, [], len(table), lambda k: f"{name}, row {table.index[k]}", labelled)
    frame.decimal, frame.unsure = None, ","
    levels = [(n, table.index.get_level_values(k)) for k, n in enumerate(table.index.names)]
    for label, values in (*levels, *table.items()):
        frame.columns.append(column_of("" if label is None else str(label), values))
    return frame


def column_of(name: str, values: Any) -> Column:
    """An array, a Series or a list of Python values, in which None marks a gap."""
    if sparse.issparse(values):
        return Column(name, sparse.csr_array(values))
    if hasattr(values, "isna") and values.ndim == 1 and np.asarray(values).dtype.kind not in "biuf":
        values = np.where(values.isna(), None, values.astype(object))
    if hasattr(values, "shape"):
        array = np.asarray(detached(values))
        if array.dtype.kind in "biuf":
            array = array.reshape(len(array), -1) if array.ndim > 2 and array.size else array
            return Column(name, array[:, 0] if array.shape[1:] == (1,) else array)
        values = array.tolist()
    if not any(isinstance(v, list | tuple | dict | set) or getattr(v, "ndim", 0) for v in values):
        return Column(name, tidy([text_of(value) for value in values]))
    try:
        vectors = {k: np.asarray(detached(v)) for k, v in enumerate(values) if v is not None}
    except ValueError, TypeError, RuntimeError:
        vectors = {}
    usable = all(vector.dtype.kind in "biuf" and vector.ndim < 2 for vector in vectors.values())
    sizes = {vector.size for vector in vectors.values()}
    if not usable or len(sizes) != 1 or 0 in sizes:
        why = "neither single values nor vectors of numbers of one length"
        return Column(name, tidy(list(map(text_of, values))), None, "unusable", UNUSED, why)
    limits.check(quote(name), len(values) * min(sizes), limits.MAX_VALUES, "values")
    kind = np.result_type(np.float32, *{vector.dtype for vector in vectors.values()})
    matrix = np.full((len(values), *sizes), np.nan, kind)
    matrix[list(vectors)] = [vector.ravel() for vector in vectors.values()]
    return column_of(name, matrix)


def text_of(value: Any) -> str:
    value = value.item() if hasattr(value, "detach") and not value.ndim else value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))  # spreadsheets and pandas show 7, whichever way it is stored
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)


def as_text(values: Features) -> Array:
    if values.dtype == TEXT:
        return values
    if values.ndim == 2:
        return np.array([str(row) for row in values], TEXT)
    return tidy(list(map(text_of, values.tolist())))


def tidy(texts: list[str]) -> Array:
    """Cells that look the same become the same: no padding, and one encoding for an accent."""
    if not all(map(str.isascii, texts)):
        whole = (text.encode(errors="replace").decode() for text in texts)  # no lone surrogates
        texts = [unicodedata.normalize("NFC", text).translate(INVISIBLE) for text in whole]
    return np.strings.strip(np.array(texts, TEXT))


def factorise(texts: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct texts in order of appearance, and the position among them of each text."""
    number: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(number.__getitem__, texts), np.int64, len(texts))
    return list(number), codes


def in_order(distinct: list[str], codes: Array, key: Callable) -> tuple[list[str], Array]:
    """The result of `factorise`, sorted by `key`."""
    order = sorted(range(len(distinct)), key=lambda k: key(distinct[k]))
    return [distinct[k] for k in order], np.argsort(order)[codes]
