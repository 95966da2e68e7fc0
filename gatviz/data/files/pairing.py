"""Telling the edge list from the node table, among two files or a workbook's sheets."""

from contextlib import suppress

from gatviz.core.errors import InputError
from gatviz.data.choices import Choices
from gatviz.data.files import matrix, names
from gatviz.data.files.tables import Table

EDGES, UNKNOWN, NODES = range(3)
MOST_COLUMNS = 30  # that are searched for ids


def pair(tables: list[Table], spare: bool, choices: Choices) -> list[Table] | None:
    """The edges, then any node table. With `spare`, as in a workbook, others may be left out."""
    if len(tables) == 1:
        return tables
    kinds = {table: _kind(table, choices) for table in tables}
    ranked = sorted(tables, key=kinds.__getitem__)
    if spare:
        ranked = [t for t in ranked if kinds[t] == NODES or t.cells.shape[1] > 1] or ranked[:1]
        ranked = [t for t in ranked if kinds[t] != UNKNOWN or len(ranked) <= 2]
    if len(ranked) != 2:
        return ranked if len(ranked) == 1 else None
    first, second = ranked
    if choices.node_table in (first.name, second.name):
        return ranked if choices.node_table == second.name else ranked[::-1]
    if kinds[first] != kinds[second]:
        return ranked
    able = [[a, b] for a, b in (ranked, ranked[::-1]) if kinds[b] != EDGES and _lists_nodes(b, a)]
    return able[0] if len(able) == 1 else None


def _kind(table: Table, choices: Choices) -> int:
    top = table.cells[0].tolist()
    is_pair = len(top) == 2 and names.both_identifiers(top)
    has_chosen_ends = choices.ends and all(end in top for end in choices.ends)
    if names.named_ends(top) or is_pair or has_chosen_ends:
        return EDGES
    with suppress(InputError):  # a faulty matrix is still no node table, and is refused later
        if not matrix.from_table(table):
            described = any(names.key(text) in ("label", "class", "split") for text in top[:2])
            return NODES if names.heads_node_table(top) or described else UNKNOWN
    return EDGES


def _lists_nodes(nodes: Table, edges: Table) -> bool:
    """Whether a column of one table has each id once, and most that the other's edges name."""
    start = int(names.is_index(edges.cells[0, 0]))
    sides = [set(side) for side in edges.cells[1:, start : start + 2].T.tolist()]
    for column in nodes.cells.T[:MOST_COLUMNS]:
        ids = set(column.tolist())
        held = [2 * len(side & ids) > len(side) for side in sides]
        if len(ids) == len(column) and held == [True, True]:
            return True
    return False
