"""How a network file of version 1 recognises its training nodes. None of this is saved again."""

from dataclasses import dataclass, field

import numpy as np

from gatviz.core.arrays import Array, Features
from gatviz.core.graph import Graph
from gatviz.core.seen import Recognised, Seen, with_ids


@dataclass(frozen=True, eq=False)
class SeenInVersion1(Seen):
    """The ids of the used nodes, and a fingerprint of each one's features if they were unique."""

    ids: frozenset[str] = frozenset()
    fingerprints: Array = field(default_factory=lambda: np.zeros(0, np.uint64))

    def recognise(self, graph: Graph, x: Features) -> Recognised:
        # Two arbitrary sums of each row, rounded so that the order of adding does not show.
        weights = np.sin(np.arange(1, 2 * x.shape[1] + 1) ** 1.5).reshape(-1, 2)
        prints = np.ascontiguousarray(x @ weights, np.float32).view(np.uint64).ravel()
        by_features = np.isin(prints, self.fingerprints)
        if len(np.unique(prints[by_features])) == len(self.ids):  # every used node was found
            return Recognised(by_features, True)
        return Recognised(by_features | with_ids(graph, self.ids), False)
