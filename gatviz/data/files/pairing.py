"""Of the tables dropped together, or the sheets of a workbook: which is which."""

from gatviz.core.errors import InputError
from gatviz.data.files import headers, names
from gatviz.data.files.ends import NAME_THE_ENDS
from gatviz.data.files.matrix import read_matrix
from gatviz.data.files.messages import listing
from gatviz.data.files.tables import Table

EDGES, MATRIX, UNKNOWN, NODES = range(4)


def pair(tables: list[Table], spare: bool) -> tuple[Table, Table | None]:
    """The edges and the node table. With `spare`, as in a workbook, others may be left out."""
    if len(tables) == 1:
        return tables[0], None
    ranked = sorted(((_role(table), k) for k, table in enumerate(tables)))
    if spare:
        wide = [(role, k) for role, k in ranked if role == NODES or tables[k].cells.shape[1] > 1]
        ranked = wide or ranked[:1]
        if len(ranked) > 2:
            ranked = [(role, k) for role, k in ranked if role != UNKNOWN]
    if len(ranked) == 1:
        return tables[ranked[0][1]], None
    if len(ranked) == 2:
        (first_role, first), (second_role, second) = ((role, tables[k]) for role, k in ranked)
        if first_role != second_role:
            return first, second
        if first_role in (UNKNOWN, NODES):
            # A node table has each id once, and among them every node that an edge names.
            a, b = _fit(first, second), _fit(second, first)
            if a != b:
                return (first, second) if a > b else (second, first)
    raise InputError(
        f"Cannot tell which of {listing([table.name for table in tables])} is the edge list; "
        f"give one edge list and at most one node table, {NAME_THE_ENDS}, and the node ids 'id'"
    )


def _role(table: Table) -> int:
    table, _ = headers.without_titles(table)
    top = table.cells[0].tolist()
    if names.named_ends(top):
        return EDGES
    if read_matrix(table):
        return MATRIX
    described = any(names.key(text) in (*names.LABEL[:2], "split") for text in top[1:2])
    return NODES if names.heads_node_table(top) or described else UNKNOWN


def _fit(edges: Table, nodes: Table) -> float:
    def leading(table: Table) -> list[list[str]]:
        table, _ = headers.without_titles(table)
        return table.cells[:, int(names.is_index(table.cells[0, 0])) :][:, :2].T.tolist() or [[]]

    ends = {node for column in leading(edges) for node in column}
    ids = leading(nodes)[0]
    if len(leading(edges)) < 2 or not ids:
        return 0
    return len(set(ids)) / len(ids) + len(ends.intersection(ids)) / len(ends)
