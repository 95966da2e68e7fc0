"""Graphs from files, tables and NetworkX. docs/graphs.md states the conventions.

Each reader gives Links and a Frame of node columns. `assemble` gives each column its role.
"""
