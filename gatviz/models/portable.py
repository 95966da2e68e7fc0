"""The network that users hold: it can be saved, and run on graphs other than its own."""

import os
from typing import Self

from gatviz.core.arrays import Features
from gatviz.core.graph import Graph
from gatviz.core.network import Network
from gatviz.models import network_file
from gatviz.models.matching import check_names, with_classes, with_features


class PortableNetwork(Network):
    """What `gatviz.train` and `gatviz.load_network` return."""

    @classmethod
    def of(cls, network: Network) -> Self:
        return cls(**vars(network))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network, with its feature scaling, for `gatviz.load_network`."""
        network_file.write(self, path)

    def matched(self, graph: Graph) -> Graph:
        return with_classes(with_features(graph, self.feature_names), self.class_names)

    def inputs(self, graph: Graph) -> Features:
        x = super().inputs(graph)
        check_names("feature", self.feature_names, graph.feature_names or ())
        check_names("class", self.class_names, graph.class_names)
        return x
