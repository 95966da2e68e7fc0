"""The exception for a user's mistake, and wording that keeps a message to one short line."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Progress = Callable[[str], None]  # told, in a line, how slow work is getting on


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, fit to show as it is."""


class EdgesMissing(InputError):
    """A node table came alone. The page can then add the edge list that it had before."""


def one_line(text: str, width: int = 200) -> str:
    text = "".join(char if char.isprintable() else " " for char in text[: width + 1])
    return text if len(text) <= width else text[:width] + "…"


def quote(value: object) -> str:
    return f"'{one_line(str(value), 40)}'"


def listing(items: Sequence[str], most: int = 8) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(one_line(item, 80) for item in items[:most]) + rest


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{'' if count == 1 else plural}"


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Around a library's parser, which may meet a damaged file with any exception or warning."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a graph") from None
    except Exception as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        cause = one_line(cause or type(error).__name__)
        raise InputError(f"{name} cannot be read as {kind}: {cause}") from error
