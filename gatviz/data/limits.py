"""How large an input may be. Each limit is checked before the memory is spent."""

from gatviz.core.errors import InputError

MAX_BYTES = 300_000_000  # one file
MAX_UNPACKED_BYTES = 400_000_000  # what an xlsx, npz or gzip file unpacks to
MAX_NODES = 1_000_000
MAX_EDGES = 5_000_000  # as listed in the input
MAX_FEATURES = 50_000
MAX_VALUES = 100_000_000  # nodes × features in a dense array
MAX_CELLS = 30_000_000  # rows × columns in a table, where a value costs more while it is text
MAX_ELEMENTS = 6_000_000  # in XML, JSON or GML, where each becomes a Python object
MAX_DEPTH = 100  # of nested XML
MAX_WORKBOOK_RATIO = 100  # unpacked ÷ packed size; real sheets stay near 10


def check(name: str, count: int, limit: int, what: str, fix: str = "") -> None:
    """Refuse `name` if it has more than `limit` of `what`."""
    if count > limit:
        message = f"{name} has too many {what}: the limit is {limit:,}"
        raise InputError(f"{message}; {fix}" if fix else message)
