"""From whatever a user passes to a Graph. Each library is imported only if met."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.data.built_in import TITLES, built_in
from gatviz.data.choices import Choices

PathLike = str | os.PathLike[str]


def load(
    source: Any,
    nodes: Any = None,
    directed: bool | None = None,
    *,
    ends: Any = None,
    id: Any = None,
    label: Any = None,
    features: Any = None,
    names: Any = None,
    positions: Any = None,
    split: Any = None,
    header: Any = None,
    decimal: str | None = None,
) -> Graph:
    """A graph from a built-in name, a file, a DataFrame, a matrix, NetworkX or PyG data.

    In an adjacency matrix, row i attends to column j. A column is given by its name, or by its
    position from 0 where there is no header. Each choice that is left out follows convention,
    and False means that there is none.

    nodes      A node table to go with an edge list or a matrix.
    directed   Overrides what a file or NetworkX graph says. An edge list is undirected by default.
    ends       The two columns of the edge list that hold the source and the target.
    id         The node column that holds the ids which the edges use.
    label      The node column of classes, or an array with an entry for each node.
    features   A list of node columns, or an array. With [], structural features stand in.
    names      The node column of text to show, or an array.
    positions  Two node columns to draw the nodes at, or an array.
    split      The node column of train, val and test, or which of several splits, from 0.
    header     Whether the first row names the columns; or a pair, for edges and nodes.
    decimal    "." or ",": the decimal mark, where a number such as 1.234 leaves it open.
    """
    choices = Choices(directed, ends, id, label, features, names, positions, split, header, decimal)
    is_path = isinstance(source, str | os.PathLike) and built_in_name(source) is None
    if is_path and not Path(source).exists() and not Path(source).suffix:
        raise InputError(f"{source} is neither a file nor one of: {', '.join(TITLES)}")
    is_matrix = isinstance(source, np.ndarray) or sparse.issparse(source)
    if is_path or is_matrix or comes_from("pandas", source):
        from gatviz.data.files.reading import read_sources

        return read_sources(source, nodes, choices)
    if nodes is not None:
        raise InputError("A node table goes with an edge list or a matrix, and with nothing else")
    if comes_from("networkx", source):
        from gatviz.data.files.records import from_networkx

        return from_networkx(source, choices)
    graph = _ready_made(source)
    if not choices.given():
        return graph
    from gatviz.data.revise import revised

    return revised(graph, choices)


def _ready_made(source: Any) -> Graph:
    """The graph of a source that has conventions of its own."""
    if isinstance(source, Graph):
        return source
    if name := built_in_name(source):
        return built_in(name)
    if comes_from("torch_geometric", source[0] if isinstance(source, list) and source else source):
        from gatviz.data import pyg_data

        return pyg_data.convert(source)
    raise InputError(
        f"Cannot load a graph from {type(source).__name__}: pass a name, a path, a DataFrame, "
        "an adjacency matrix, a NetworkX graph, a PyG Data or a gatviz.Graph"
    )


def built_in_name(source: Any) -> str | None:
    return source.lower() if isinstance(source, str) and source.lower() in TITLES else None


def comes_from(package: str, value: Any) -> bool:
    return any(cls.__module__.partition(".")[0] == package for cls in type(value).__mro__)
