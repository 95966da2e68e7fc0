"""The graphs that load by name."""

import numpy as np

from gatviz.core.errors import Progress
from gatviz.core.graph import Graph
from gatviz.data.datasets import DATASETS, load_dataset
from gatviz.data.scenes import FAMILIES

TITLES = {
    "communities": "Unreliable neighbours",
    "plain": "Plain communities",
    "lookup": "Dictionary lookup",
    "karate": "Zachary's karate club",
    **DATASETS,
}


def built_in(name: str, progress: Progress | None = None) -> Graph:
    if name in FAMILIES:
        return FAMILIES[name].scene(seed=0)
    return karate() if name == "karate" else load_dataset(name, progress)


def karate() -> Graph:
    """Zachary 1977. A member's only feature is who they are, as in Kipf and Welling 2017."""
    import networkx as nx  # slow to import

    club = nx.karate_club_graph()
    edges = np.array(club.edges).T
    # Training sees the sides of the two leaders, and of one friend of each.
    labelled = np.isin(club.nodes, [0, 1, 32, 33])
    return Graph(
        np.hstack([edges, edges[::-1]]),
        np.eye(len(club), dtype=np.float32),
        [side for _, side in club.nodes(data="club")],
        train_mask=labelled,
        val_mask=np.zeros_like(labelled),
        test_mask=~labelled,
        name=TITLES["karate"],
    )
