"""How a network file of version 1 recognises its training nodes. None of this is saved again."""

from dataclasses import dataclass, field

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.graph import Graph
from gatviz.core.seen import Recognised, Seen, with_ids

ROUNDING = 1e-6  # a few steps between neighbouring float32 values, as a share of their size


@dataclass(frozen=True, eq=False)
class SeenInVersion1(Seen):
    """The ids of the used nodes, and a fingerprint of each one's features if they were unique."""

    ids: frozenset[str] = frozenset()
    fingerprints: Array = field(default_factory=lambda: np.zeros(0, np.uint64))

    def recognise(self, graph: Graph, x: Features) -> Recognised:
        # A fingerprint is two arbitrary sums of a row, as float32.
        weights = np.sin(np.arange(1, 2 * x.shape[1] + 1) ** 1.5).reshape(-1, 2)
        sums = np.ascontiguousarray(x @ weights, np.float32)
        prints = sums.view(np.uint64).ravel()
        exact = np.isin(prints, self.fingerprints)
        if len(np.unique(prints[exact])) == len(self.ids):  # every used node was found
            return Recognised(exact, True)
        from scipy.spatial import KDTree  # slow to import

        # Another NumPy may round the last bits differently. A near match may also be another
        # node, so here the ids count as well.
        known = self.fingerprints.view(np.float32).reshape(-1, 2)
        gap, nearest = KDTree(known[np.isfinite(known).all(axis=1)]).query(sums, p=np.inf)
        near = gap <= ROUNDING * abs(x).sum(axis=1)
        is_complete = len(np.unique(nearest[near])) == len(self.ids)
        return Recognised(near | with_ids(graph, self.ids), is_complete)
