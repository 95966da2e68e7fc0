"""Where attention goes between groups of nodes, against what the edges alone would give."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gatviz.analysis.flow import across_relations
from gatviz.core.arrays import Array, dense, detached
from gatviz.core.errors import InputError
from gatviz.core.graph import Graph
from gatviz.core.trace import LayerTrace, Trace

if TYPE_CHECKING:
    import pandas as pd

ITSELF, NO_LABEL = "(itself)", "(no label)"


class Groups(NamedTuple):
    names: Sequence[Any]
    of_node: Array  # a place in `names`


class Shares(NamedTuple):
    """An entry for each pair of groups that an edge joins."""

    target: Array
    source: Array  # one past the last group stands for self-loops
    share: Array  # (pairs, heads): of all the attention that the target group gives
    expected: Array  # the share that equal weights would give


def groups_of(graph: Graph, by: Any) -> Groups:
    if not isinstance(by, str):
        return _distinct(by, graph.n)
    labels = graph.y if graph.graph_y is None else graph.graph_y[graph.batch]
    if by == "label" and labels is not None:
        return Groups([*graph.class_names, NO_LABEL], labels % (len(graph.class_names) + 1))
    if by == "names":
        return _distinct(graph.names, graph.n)
    if by in ("type", "relation") and graph.types:
        return Groups(graph.types.node_types, graph.types.of_node)
    if by in (columns := list(graph.feature_names or ())):
        return _distinct(dense(graph.x[:, [columns.index(by)]]), graph.n)
    choices = ["label"] * (labels is not None) + ["names"]
    choices += ["type", "relation"] * bool(graph.types)
    raise InputError(
        f"This graph has no {by!r} to group by: pass {', '.join(map(repr, choices))}, "
        "a feature's name, or an array with an entry per node"
    )


def _distinct(values: Any, n: int) -> Groups:
    import pandas as pd  # slow to import

    values = np.asarray(detached(values))
    if values.shape not in ((n,), (n, 1)):
        raise InputError(f"The groups have shape {values.shape}; expected ({n},), one per node")
    of_node, names = pd.factorize(values.ravel(), sort=True, use_na_sentinel=False)
    return Groups(names.tolist(), of_node)


def shares(layer: LayerTrace, groups: Groups, by_relation: bool = False) -> Shares:
    source, target = layer.edge_index
    kind = np.where(source == target, len(groups.names), groups.of_node[source])
    if by_relation and layer.relation is not None:
        kind = layer.relation
    width = kind.max(initial=0) + 1
    pairs, pair = np.unique(groups.of_node[target] * width + kind, return_inverse=True)
    taker, giver = np.divmod(pairs, width)
    weights = np.column_stack([across_relations(layer, layer.alpha), _equal_weights(layer)])
    sums = np.column_stack([np.bincount(pair, column) for column in weights.T])
    totals = np.column_stack([np.bincount(taker, column)[taker] for column in sums.T])
    found = sums / np.maximum(totals, 1e-30)
    return Shares(taker, giver, found[:, :-1], found[:, -1])


def _equal_weights(layer: LayerTrace) -> Array:
    """The α that the edges alone would give; where relations are apart, each counts the same."""
    rows = layer.edge_index[1]
    if layer.per_relation and layer.relation is not None:
        rows = layer.relation * layer.nodes + rows
    equal = 1 / np.bincount(rows)[rows]
    return equal / np.bincount(layer.edge_index[1], equal)[layer.edge_index[1]]


def attention_by(trace: Trace, by: Any) -> pd.DataFrame:
    import pandas as pd

    graph = trace.graph
    groups, by_relation = groups_of(graph, by), isinstance(by, str) and by == "relation"
    if not trace.layers:
        raise InputError("This model has no attention between nodes: see trace.readouts")
    takers = np.array([*groups.names, ITSELF], object)
    tables = []
    for k, layer in enumerate(trace.layers):
        found, givers = shares(layer, groups, by_relation), takers
        if by_relation and graph.types and layer.relation is not None:
            givers = np.array([" ".join(names) for names in graph.types.relations], object)
        pairs = {"target": takers[found.target], "source": givers[found.source]}
        for head, share in enumerate(found.share.T):
            numbers = {"share": share, "expected": found.expected}
            tables.append(pd.DataFrame({"layer": k, "head": head, **pairs, **numbers}))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(ratio=table["share"] / table["expected"])
