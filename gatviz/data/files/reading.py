"""From one or two files, DataFrames or a matrix to a Graph."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from gatviz.core.errors import EdgesMissing, InputError, listing, one_line
from gatviz.core.graph import Graph
from gatviz.data import limits
from gatviz.data.choices import Choices
from gatviz.data.files import headers, matrix, names, node_table
from gatviz.data.files.archives import gunzip
from gatviz.data.files.assemble import assemble
from gatviz.data.files.columns import Frame, from_pandas
from gatviz.data.files.documents import read_gml, read_json
from gatviz.data.files.edge_list import read_edge_list
from gatviz.data.files.formats import format_of
from gatviz.data.files.links import Links
from gatviz.data.files.npz import read_npz
from gatviz.data.files.pairing import pair
from gatviz.data.files.records import whole_graph
from gatviz.data.files.tables import Table, read_tables
from gatviz.data.files.xml_graphs import read_xml

WHOLE_GRAPHS = {"npz": read_npz, "xml": read_xml, "json": read_json, "gml": read_gml}


def read_sources(source: Any, nodes: Any, choices: Choices) -> Graph:
    """`source` holds the edges and `nodes` any node table. Each is a path or is in memory."""
    reader = Reader(choices)
    if nodes is None and isinstance(source, str | PathLike):
        return reader.files(dict([name_and_content(source)]))
    edges = reader.given("The edge table", source, 0)
    name = Path(source).name if isinstance(source, str | PathLike) else "Your graph"
    if nodes is None:
        return reader.joined(name, edges, None)
    table = reader.given("The node table", nodes, -1)
    try:
        return reader.joined(name, edges, table)
    except EdgesMissing:
        raise InputError(
            f"{edges.name} is given as the edge list, but it looks like a node table. Give the "
            "edges first and the nodes second, or choose the columns of an edge's nodes with ends="
        ) from None


class Reader:
    """One reading. `frames` keeps the columns that it met, with their roles, even if it fails."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.frames: list[Frame] = []
        self.notes: dict[str, list[str]] = {}  # what was skipped, by table

    def files(self, files: Mapping[str, bytes]) -> Graph:
        """The graph in one or two files, in any order. Their names are only ever shown."""
        if not 1 <= len(files) <= 2:
            raise InputError(
                f"Got {len(files)} files; give one graph file, or an edge list and a node table"
            )
        file_of: dict[Table, str] = {}
        for name, content in files.items():
            name, content, kind = _opened(name, content, alone=len(files) == 1)
            if kind != "table":
                links, frame = WHOLE_GRAPHS[kind](name, content)
                self.frames.append(frame)
                return whole_graph(links, frame, self.choices)
            file_of |= dict.fromkeys(self._tables(name, content), name)
        edges, *nodes = self._paired(list(file_of), spare=len(file_of) > len(files))
        return self.joined(file_of[edges], edges, nodes[0] if nodes else None)

    def given(self, title: str, source: Any, sheet: int) -> Any:
        """A Table, a Frame or Links. Of a workbook's edges and nodes, `sheet` says which."""
        if hasattr(source, "iloc"):
            return from_pandas(title, source)
        if hasattr(source, "shape") and sheet == 0:
            return matrix.from_array("The matrix", source)
        if not isinstance(source, str | PathLike):
            raise InputError(f"{title} must be a path or a DataFrame, not {type(source).__name__}")
        name, content, _ = _opened(*name_and_content(source), alone=False)
        return self._paired(self._tables(name, content), spare=True)[sheet]

    def joined(self, name: str, edges: Table | Frame | Links, nodes: Table | Frame | None) -> Graph:
        choices = self.choices
        if nodes is None and choices.id is not None:
            raise InputError("id= names a column of the node table, but none was given")
        try:
            links = edges if isinstance(edges, Links) else self._links(edges, nodes)
        except InputError:
            if isinstance(nodes, Table):
                self._frame(nodes, headers.nodes_have_header(nodes, ()) is not False, "nodes")
            raise
        skipped = [note for notes in self.notes.values() for note in notes]
        links = replace(links, notes=links.notes + skipped)
        if nodes is None:
            return assemble(name, links, None, choices)
        header = choices.headers[1]
        if isinstance(nodes, Table):
            found = headers.nodes_have_header(nodes, set(links.ids))
            # A single header= is for the edge list. The node table follows it only when in doubt.
            is_pair = isinstance(choices.header, tuple | list)
            header = header if found is None or (is_pair and header is not None) else found
            header = True if header is None and self._names_a_column(nodes) else header
        frame = self._frame(nodes, header, "nodes")
        if names.named_ends([column.name for column in frame.columns]) and choices.id is None:
            raise InputError(
                f"{frame.name} is given as the node table, but it is an edge list; "
                "if it does list nodes, choose their ids with id="
            )
        return assemble(name, node_table.join(links, frame, choices.id), frame, choices)

    def _links(self, edges: Table | Frame, nodes: Table | Frame | None) -> Links:
        ends, header = self.choices.ends, self.choices.headers[0]
        if isinstance(edges, Frame):
            links = None if ends is not None else matrix.from_frame(edges)
            return links or read_edge_list(self._frame(edges, True, "edges"), ends)
        if ends is None and (links := matrix.from_table(edges)):
            return links
        if header is None:
            header = self._names_a_column(edges) or headers.edges_have_header(edges, _ids_in(nodes))
        return read_edge_list(self._frame(edges, header, "edges"), ends, edges.comments.values())

    def _names_a_column(self, table: Table) -> bool:
        """Whether one of the user's choices is a word in the table's first row."""
        values = self.choices.given().values()
        refs = [ref for v in values for ref in (v if isinstance(v, list | tuple) else [v])]
        words = {ref for ref in refs if isinstance(ref, str) and not ref.isdecimal()}
        return not words.isdisjoint(table.cells[0].tolist())

    def _frame(self, table: Table | Frame, header: bool | None, holds: str) -> Frame:
        if isinstance(table, Frame):
            frame = replace(table, decimal=self.choices.decimal)
        else:
            row_names = headers.has_row_names(table)
            if holds == "edges":  # where an unnamed last column may be a weight instead
                row_names = row_names and headers.counts_rows(table)
            frame = headers.frame_of(table, bool(header), self.choices.decimal, row_names)
            headers.check_rows(table, header is not False, holds)
        frame.holds = holds
        self.frames.append(frame)
        if header is None and isinstance(table, Table):
            frame.header_in_doubt = True
            raise headers.undecided(table)
        return frame

    def _tables(self, name: str, content: bytes) -> list[Table]:
        found = [headers.without_titles(table) for table in read_tables(name, content)]
        self.notes |= {table.name: notes for table, notes in found}
        return [table for table, _ in found]

    def _paired(self, tables: list[Table], spare: bool) -> list[Table]:
        paired = pair(tables, spare, self.choices)
        if paired is None:
            for table in tables[:2] if len(tables) == 2 else ():
                self._frame(table, False, "")
            raise InputError(
                f"Cannot tell which of {listing([table.name for table in tables])} is the edge "
                "list; give one edge list, headed 'source' and 'target', and at most one node table"
            )
        for table in (table for table in tables if table not in paired):
            self.notes[table.name] = [f"Unused sheet: {table.name}"]
        return paired


def _ids_in(nodes: Table | Frame | None) -> set[str]:
    """The cells of a node table that may turn out to be ids."""
    if isinstance(nodes, Frame):
        return {text for c in nodes.columns[:2] if not c.is_vector for text in c.coded[0]}
    if nodes is None:
        return set()
    named = [k for k, text in enumerate(nodes.cells[0]) if names.is_identifier(text)]
    start = int(headers.nodes_have_header(nodes, ()) is not False)
    return set(nodes.cells[start:, named[:3] or [0]].ravel().tolist())


def _opened(name: str, content: bytes, alone: bool) -> tuple[str, bytes, str]:
    """A file's name fit to show, its unpacked bytes, and its format."""
    name = one_line(name, 100)
    limits.check(name, len(content), limits.MAX_BYTES, "bytes")
    content = gunzip(name, bytes(content))
    kind = format_of(name, content)
    if kind != "table" and not alone:
        raise InputError(f"{name} is a whole graph; give it alone, with no second file")
    return name, content, kind


def name_and_content(source: str | PathLike) -> tuple[str, bytes]:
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
