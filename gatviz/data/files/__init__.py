"""Graphs from files. docs/graphs.md states the rules by which they are understood."""

from gatviz.data.files.reading import read_paths, read_upload

__all__ = ["read_paths", "read_upload"]
