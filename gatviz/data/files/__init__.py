"""Graphs from files, tables and NetworkX. docs/graphs.md states the conventions.

Each reader gives Links and a Frame of node columns. `assemble` gives each column its role.
"""

from collections.abc import Mapping

from gatviz.core.graph import Graph
from gatviz.data.choices import Choices
from gatviz.data.files.reading import read_files


def read_upload(files: Mapping[str, bytes], directed: bool | None = None) -> Graph:
    return read_files(files, Choices(directed))
