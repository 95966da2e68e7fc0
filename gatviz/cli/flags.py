"""The flags that stand for arguments of `load` and `train`."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

RECIPE = {"kind": str, "layers": int, "heads": int, "hidden": int, "epochs": int, "seed": int}
# The options of `load` that name columns: how many each takes, and what they hold.
COLUMNS: dict[str, tuple[Any, str]] = {
    "ends": (2, "the edge list's source and target"),
    "id": (None, "the ids that the edges use"),
    "label": (None, "the classes"),
    "features": ("*", "the features; with no column, structural ones"),
    "names": (None, "the text to show for each node"),
    "positions": (2, "where to draw each node"),
    "split": (None, "train, val and test; or a number, for one of several splits"),
}
CHOICES = ("nodes", "directed", *COLUMNS, "header", "decimal")


def add_choices(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading the graph", "A COLUMN is a name, or a position from 0 where there is no header."
    )
    switch = argparse.BooleanOptionalAction
    table = group.add_mutually_exclusive_group()
    rows = "a table with a row for each node"
    table.add_argument("nodes", nargs="?", default=argparse.SUPPRESS, metavar="NODES", help=rows)
    table.add_argument("--nodes", metavar="FILE", help="the same as NODES")
    group.add_argument("--directed", action=switch, help="whether each edge runs one way")
    for name, (count, holds) in COLUMNS.items():
        kind = number_or_name if name == "split" else str
        group.add_argument(f"--{name}", nargs=count, type=kind, metavar="COLUMN", help=holds)
        if name not in ("ends", "features"):
            none = "number the rows from 0" if name == "id" else "there is none"
            group.add_argument(
                f"--no-{name}", dest=name, action="store_false", default=None, help=none
            )
    group.add_argument("--header", action=switch, help="whether the first row names the columns")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark: . or ,")


def number_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def with_flags(message: str) -> str:
    """Reword Python's arguments as flags: label= as --label, and header=False as --no-header."""
    message = re.sub(r"\b(header|directed)=(True|False)", r"--\2\1", message)
    message = message.replace("--True", "--").replace("--False", "--no-")
    argument = rf"(?<![^ (])({'|'.join(CHOICES)})=(?:(?=['\d])()|(?![^ ;,)]))"
    return re.sub(argument, lambda found: f"--{found[1]}" + " " * (found[2] is not None), message)


def recipe(options: argparse.Namespace) -> dict[str, Any]:
    return given(options, [*RECIPE, "skip"])


def given(options: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}
