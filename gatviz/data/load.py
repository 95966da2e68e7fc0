"""From whatever a user passes to a Graph. Each library is imported only if met."""

import os
from pathlib import Path
from typing import Any

from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.data.built_in import TITLES, built_in

PathLike = str | os.PathLike[str]


def load(source: Any, nodes: Any = None, directed: bool | None = None) -> Graph:
    """A graph from a built-in name, a file or DataFrame, a NetworkX graph, or PyG data.

    nodes     A node table (id, label, split, features) to go with an edge list.
    directed  Overrides what a file or NetworkX graph says. An edge list is undirected by default.
    """
    if isinstance(source, Graph) and nodes is None and directed is None:
        return source
    is_path = isinstance(source, str | os.PathLike) and built_in_name(source) is None
    if is_path and not Path(source).exists() and not Path(source).suffix:
        raise InputError(f"{source} is neither a file nor one of: {', '.join(TITLES)}")
    if is_path or comes_from("pandas", source):
        from gatviz.data.files import read_paths

        return read_paths(source, nodes, directed)
    if nodes is not None:
        raise InputError("A node table goes with an edge list, and with nothing else")
    if comes_from("networkx", source):
        from gatviz.data import from_networkx

        return from_networkx.convert(source, directed)
    if directed is not None:
        raise InputError("directed applies to files and NetworkX graphs; others keep their edges")
    if name := built_in_name(source):
        return built_in(name)
    if comes_from("torch_geometric", source[0] if isinstance(source, list) and source else source):
        from gatviz.data import pyg_data

        return pyg_data.convert(source)
    raise InputError(
        f"Cannot load a graph from {type(source).__name__}: pass a name, a path, a DataFrame, "
        "a NetworkX graph, a PyG Data or a gatviz.Graph"
    )


def built_in_name(source: Any) -> str | None:
    return source.lower() if isinstance(source, str) and source.lower() in TITLES else None


def comes_from(package: str, value: Any) -> bool:
    return any(cls.__module__.partition(".")[0] == package for cls in type(value).__mro__)
