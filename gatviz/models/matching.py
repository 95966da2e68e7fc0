"""Matching a new graph's features and classes to a trained network's, by their names."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from gatviz.core.arrays import frozen
from gatviz.core.errors import InputError
from gatviz.core.graph import UNLABELLED, Graph

WITHHELD = ""  # in a saved network, stands for a feature name that would give a node away


def check_names(what: str, trained: Sequence[str], given: Sequence[str]) -> None:
    """Columns or classes in another order would give wrong answers without any error."""
    if (k := _first_clash(trained, given)) is not None:
        raise InputError(
            f"The network's {what} {k} is {trained[k]!r}, but this graph's is {given[k]!r}"
        )


def with_features(graph: Graph, trained: Sequence[str]) -> Graph:
    """The graph with just these columns, if it has them. A category that it lacks is all zeros."""
    if not trained or not graph.feature_names or _is_same_layout(trained, graph.feature_names):
        return graph
    given = _spelled_as(trained, graph.feature_names)
    place = {name: k for k, name in enumerate(given)}
    categorical = {name.partition("=")[0].casefold() for name in given if "=" in name}
    lacking = {name.partition("=")[0].casefold() for name in trained if name not in place}
    lacking.discard(WITHHELD)
    unknown = place.keys() - set(trained)
    # A longer vector is not cut to fit, because its first values may mean something else.
    is_longer = not _series(unknown).isdisjoint(_series(trained))
    if lacking - categorical or is_longer or len(place) < len(given):
        return graph
    found = np.array([(place[name], k) for k, name in enumerate(trained) if name in place], int)
    ones, shape = np.ones(len(found), graph.x.dtype), (len(given), len(trained))
    x = graph.x @ sparse.csr_array((ones, found.reshape(-1, 2).T), shape)
    if sparse.issparse(x):
        x.sort_indices()  # SciPy would do it later, when x is read-only
    note = unknown and f"Features that the network does not know, so unused: {len(unknown):,}"
    return _changed(graph, note, x=frozen(x), feature_names=list(trained))


def with_classes(graph: Graph, trained: Sequence[str]) -> Graph:
    """The graph with the network's classes first, in order, and then any classes of its own."""
    if not trained or graph.class_names == list(trained) or graph.graph_y is not None:
        return graph
    given = _spelled_as(trained, graph.class_names)
    if given and set(given).isdisjoint(trained):
        if _first_clash(trained, given) is not None:
            return graph
        # One side has only numbers. Names in alphabetical order say nothing of which is which.
        named = [list(side) for side in (trained, given) if not all(map(_is_numbered, side))]
        if any(WITHHELD not in side and side == sorted(side) for side in named):
            raise InputError(
                f"The network's classes are {', '.join(trained[:3])}, but this graph's are "
                f"{', '.join(given[:3])}, and nothing says which is which. Give the graph the "
                "network's classes with label=, or none with label=False"
            )
        pairs = ", ".join(f"{a} is {b}" for a, b in zip(given[:3], trained, strict=False))
        note = f"Classes: matched to the network's in order ({pairs})"
        return _changed(graph, note, class_names=[*given, *trained[len(given) :]])
    names = list(dict.fromkeys([*trained, *given]))
    labels = frozen(np.array([*map(names.index, given), UNLABELLED])[graph.labels])
    y = None if graph.y is None else labels
    return _changed(graph, None, class_names=names, labels=labels, y=y)


def _is_numbered(name: str) -> bool:
    return name.removeprefix("Class ").isdigit()


def _is_same_layout(trained: Sequence[str], given: list[str]) -> bool:
    """A feature whose name was withheld can be found only by its place among the others."""
    return given == list(trained) or (
        len(given) == len(trained)
        and all(ours in (theirs, WITHHELD) for ours, theirs in zip(trained, given, strict=True))
    )


def _series(names: Iterable[str]) -> set[str]:
    """The names with their numbers blanked, so that x[1] and x[2] are one series."""
    return {re.sub(r"\d+", "0", name) for name in names if "=" not in name}


def _spelled_as(trained: Sequence[str], given: Sequence[str]) -> list[str]:
    """As within one table, "Red" is "red", but case counts in codes such as AA and Aa."""

    def folded(name: str) -> str:
        return name.casefold() if len(name.rpartition("=")[2]) > 2 else name

    exact = set(trained)
    loose = {folded(name): name for name in sorted(exact - set(given))}
    return [name if name in exact else loose.get(folded(name), name) for name in given]


def _changed(graph: Graph, note: object, **changes: object) -> Graph:
    report = (*graph.report, note) if note else graph.report
    return graph.changed(**changes, edges=graph.edges, report=report)  # the edges are sorted once


def _first_clash(trained: Sequence[str], given: Sequence[str]) -> int | None:
    if tuple(given) == trained:
        return None
    for k, names in enumerate(zip(trained, given, strict=False)):
        ours, theirs = (name.removeprefix("Class ") for name in names)
        is_unnamed = str(k) in (ours, theirs) and not (ours.isdigit() and theirs.isdigit())
        if ours not in (theirs, WITHHELD) and not is_unnamed:
            return k
    return None
