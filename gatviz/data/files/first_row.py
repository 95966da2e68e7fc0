"""Whether an edge list's first row is an edge or a header, when it shares no node with the rest."""

import re
from collections.abc import Callable

import numpy as np

from gatviz.core.errors import InputError
from gatviz.data.files import headers, names
from gatviz.data.files.links import factorise
from gatviz.data.files.messages import quote
from gatviz.data.files.numbers import MISSING, is_number
from gatviz.data.files.tables import Table

RARE = 0.002  # an edge that is this unlikely to stand alone is taken for a header
TRAITS: tuple[Callable[[str], bool], ...] = (
    lambda text: len(text) == 1,
    lambda text: any(map(str.isdigit, text)),
    lambda text: "@" in text,
    str.islower,
    str.isupper,
)


def is_header(table: Table) -> bool:
    """Decided only on strong evidence: either mistake would silently change the graph."""
    first, second = table.cells[0, :2].tolist()
    if (first, second) == ("0", "1"):  # pandas' names for unnamed columns, or the first two nodes
        numbered = any(map(is_number, _sample(table)))
        return not numbered or (not (table.cells[1:, :2] == "2").any() and _well_connected(table))
    if is_number(first) or is_number(second):
        return False
    if _has_header_names(table):
        return True
    if _has_edge_data(table) or _follows_pattern(table) or _all_letters(table):
        return False
    if _unlike_the_ids(table) or _well_connected(table):
        return True
    raise InputError(
        f"{table.at(0)}: {quote(first)} and {quote(second)} are in no other row, so they may be "
        "column names or an edge. If they are names, change them to 'source' and 'target'; "
        "if they are an edge, add a row with those two names above it"
    )


def is_plainly_an_edge(table: Table) -> bool:
    """Whether it is one even though a node table lacks both its nodes."""
    if table.cells[0, :2].tolist() == ["0", "1"] or _has_header_names(table):
        return False
    return _has_edge_data(table) or _follows_pattern(table)


def _follows_pattern(table: Table) -> bool:
    """Whether both ends are serial numbers or addresses of a form that the other ids have."""
    forms = set(map(_form, _sample(table)))
    ends = map(_form, table.cells[0, :2].tolist())
    return all(form in forms and re.search(r"[0@/]", form) for form in ends)


def _form(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", text))


def _sample(table: Table) -> list[str]:
    return table.cells[1 : headers.SAMPLE, :2].ravel().tolist()


def _has_header_names(table: Table) -> bool:
    first, second = (names.key(text) for text in table.cells[0, :2])
    stem = first[:-1]  # as in "node1, node2" and "Protein A, Protein B"
    numbered = len(stem) > 1 and (first, second) in (
        (stem + "1", stem + "2"),
        (stem + "a", stem + "b"),
    )
    if numbered or (first, second) in names.LOOSE_ENDS:
        alike = (
            text.startswith(stem) if stem else len(text) == 1 and text.isalpha()
            for text in map(names.key, _sample(table))
        )
        if not any(alike):
            return True
    elif names.heads_node_table(table.cells[0].tolist()):
        return True
    return headers.text_over_numbers(table)


def _has_edge_data(table: Table) -> bool:
    """Whether a later cell holds a weight, or a value that recurs below: no heading does."""
    for k, top in enumerate(table.cells[0, 2 : headers.SAMPLE].tolist(), 2):
        recurs = top.lower() not in MISSING and (table.cells[1:, k] == top).any()
        if top == "0" and table.cells.shape[1] == 3 and not recurs:
            continue  # also what pandas calls a column of counts
        if recurs or is_number(top) or top.startswith("{"):
            return True
    return False


def _all_letters(table: Table) -> bool:
    return all(len(text) == 1 for text in (*table.cells[0, :2].tolist(), *_sample(table)))


def _unlike_the_ids(table: Table) -> bool:
    """Whether nearly all ids share a trait, such as a capital or a digit, that both cells lack."""
    below = _sample(table)
    for trait in TRAITS:
        first, second = map(trait, table.cells[0, :2].tolist())
        alike = sum(trait(text) == first for text in below)
        if first == second and len(below) >= 4 and alike <= 0.02 * len(below):
            return True
    return False


def _well_connected(table: Table) -> bool:
    """Whether the other rows show that an edge hardly ever has both its nodes to itself."""
    _, codes = factorise(table.cells[1:, :2].ravel().tolist())
    lone = (np.bincount(codes) == 1)[codes].reshape(-1, 2)
    # One more of each than was seen, so that a few rows prove nothing.
    shares = (lone.sum(axis=0) + 1) / (len(lone) + 1)
    return bool(shares.prod() < RARE and not lone.all(axis=1).any())
