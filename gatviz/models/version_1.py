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
        from scipy.spatial import KDTree  # slow to import

        # A fingerprint is two arbitrary sums of a row. Their last bits depend on NumPy's version.
        sums = np.float32(x @ np.sin(np.arange(1, 2 * x.shape[1] + 1) ** 1.5).reshape(-1, 2))
        known = KDTree(self.fingerprints.view(np.float32).reshape(-1, 2))
        gap, nearest = known.query(sums, p=np.inf)
        by_features = gap <= ROUNDING * abs(x).sum(axis=1)
        if len(np.unique(nearest[by_features])) == len(self.ids):  # every used node was found
            return Recognised(by_features, True)
        return Recognised(by_features | with_ids(graph, self.ids), False)
