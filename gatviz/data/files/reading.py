"""From one or two files to a Graph."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.data import limits
from gatviz.data.files import names, node_table
from gatviz.data.files.archives import gunzip
from gatviz.data.files.assemble import from_attributes
from gatviz.data.files.edge_list import read_edge_list
from gatviz.data.files.formats import format_of
from gatviz.data.files.headers import comments_among_data, without_titles
from gatviz.data.files.matrix import read_matrix
from gatviz.data.files.messages import listing, one_line
from gatviz.data.files.npz import read_npz
from gatviz.data.files.pairing import pair
from gatviz.data.files.tables import Table, read_tables

File = tuple[str, bytes]


def read_paths(path: Any, nodes: Any = None, directed: bool | None = None) -> Graph:
    """The graph at `path`, with the node table at `nodes` if any. Each may be a DataFrame."""
    given = (("The edge table", path), ("The node table", nodes))
    files = [_file(name, source) for name, source in given if source is not None]
    return _read(files, directed, in_order=True)


def read_upload(files: Mapping[str, bytes], directed: bool | None = None) -> Graph:
    """The graph in one or two files, in any order. Their names are only ever shown."""
    if not 1 <= len(files) <= 2:
        raise InputError(
            f"Got {len(files)} files; give one graph file, or an edge list and a node table"
        )
    return _read(list(files.items()), directed, in_order=False)


def _file(name: str, source: Any) -> File:
    if hasattr(source, "to_csv"):
        return name, source.to_csv().encode()
    if not isinstance(source, str | PathLike):
        raise InputError(f"{name} must be a path or a DataFrame, not {type(source).__name__}")
    path = Path(source)
    shown = one_line(str(path))
    try:
        path = path.expanduser()
        if path.is_dir():
            raise InputError(f"{shown} is a folder; name the graph file in it")
        size = path.stat().st_size
        limits.check(shown, size, limits.MAX_BYTES, "bytes")
        with path.open("rb") as stream:
            return path.name, stream.read(size or limits.MAX_BYTES + 1)  # a pipe has size 0
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot read {shown}: {getattr(error, 'strerror', error)}") from error


def _read(files: list[File], directed: bool | None, in_order: bool) -> Graph:
    sheets = []
    for name, content in files:
        name = one_line(name, 100)
        limits.check(name, len(content), limits.MAX_BYTES, "bytes")
        content = gunzip(name, bytes(content))
        kind = format_of(name, content)
        if kind == "table":
            sheets.append((name, read_tables(name, content)))
        elif len(files) > 1:
            raise InputError(f"{name} is a whole graph; give it alone, with no second file")
        elif kind == "npz":
            return read_npz(name, content, directed)
        else:
            return _from_document(name, content, kind, directed)
    tables = [table for _, found in sheets for table in found]
    nodes: Table | None
    if in_order and len(files) == 2:
        (_, edge_sheets), (_, node_sheets) = sheets
        edges = pair(edge_sheets, spare=True)[0]
        first, second = pair(node_sheets, spare=True)
        nodes = second or first
    else:
        edges, nodes = pair(tables, spare=len(tables) > len(files))
    name = next(name for name, found in sheets if any(table is edges for table in found))
    spare = [table.name for table in tables if table is not edges and table is not nodes]
    notes = [f"Unused sheets: {listing(spare)}"] if spare else []
    return _from_tables(name, edges, nodes, directed, notes)


def _from_tables(
    name: str, edges: Table, nodes: Table | None, directed: bool | None, notes: list[str]
) -> Graph:
    edges, skipped = without_titles(edges)
    skipped += comments_among_data(edges)
    if nodes:
        nodes, also_skipped = without_titles(nodes)
        skipped += also_skipped + comments_among_data(nodes)
        if names.named_ends(nodes.cells[0].tolist()):
            raise InputError(f"{nodes.name} is given as the node table, but it is an edge list")
    known = node_table.possible_ids(nodes) if nodes else None
    links = read_matrix(edges) or read_edge_list(edges, known)
    links = replace(links, notes=links.notes + skipped + notes)
    if nodes is None:
        return from_attributes(name, links, None, directed)
    return from_attributes(name, *node_table.join(links, nodes), directed)


def _from_document(name: str, content: bytes, kind: str, directed: bool | None) -> Graph:
    from gatviz.data import from_networkx
    from gatviz.data.files import documents  # imports NetworkX, which is slow

    read = {"xml": documents.read_xml, "json": documents.read_json, "gml": documents.read_gml}[kind]
    graph = read(name, content, directed)
    why = "as the file says" if graph.is_directed() else "the file does not call it directed"
    links = replace(from_networkx.links_of(graph, name), why=why, keep_repeats=False)
    attributes = from_networkx.attributes_of(graph, name)
    if kind == "gml":
        attributes.label_names += ("value",)  # the class, in Newman's collection
    return from_attributes(name, links, attributes, directed)
