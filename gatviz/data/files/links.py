"""Nodes and edges as an input lists them, before they are given features."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gatviz.core.arrays import Array
from gatviz.data.files.columns import Whereabouts


@dataclass(frozen=True)
class Links:
    ids: Sequence[str]
    index: Array  # (2, edges): positions in `ids`, sources first
    one_way: Array | bool  # for all edges, or for each
    why: str  # what settled the direction
    place: Whereabouts = str  # of an edge
    keep_repeats: bool = False
    has_order: bool = True  # False if a pair does not say which end is the source
    unused: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)

    def edge_index(self, directed: bool | None) -> tuple[Array, int]:
        """Each edge in the directions that it runs, and how many listed edges were repeats."""
        n, index = len(self.ids), self.index
        one_way = np.broadcast_to(self.one_way if directed is None else directed, index.shape[1])
        edge_index = np.hstack([index, index[::-1, ~one_way & (index[0] != index[1])]])
        # Made undirected, a → b and b → a are one edge.
        if self.keep_repeats and directed is not False:
            return edge_index, 0
        cells = np.sort(edge_index[0] * n + edge_index[1])
        listed = np.sort(index[0] * n + index[1])
        distinct = cells[np.diff(cells, prepend=-1) != 0]
        return np.stack(np.divmod(distinct, n)), int((np.diff(listed) == 0).sum())
