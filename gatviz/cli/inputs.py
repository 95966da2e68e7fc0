"""From a command's options to a graph and a network, with progress on standard error."""

import argparse
import os
import sys
import time
from typing import TYPE_CHECKING, Any

import gatviz
from gatviz.cli.flags import CHOICES, given, recipe, with_flags
from gatviz.core.atomic import check_writable
from gatviz.core.errors import InputError

if TYPE_CHECKING:
    from gatviz.core.graph import Graph
    from gatviz.core.training import Epoch
    from gatviz.models.portable import PortableNetwork


def check_output(options: argparse.Namespace) -> None:
    target = check_writable(options.output)
    for name in ("graph", "nodes", "network", "lesson"):
        source = getattr(options, name, None)
        if source and target.exists() and os.path.exists(source) and target.samefile(source):  # noqa: PTH110
            raise InputError(f"{options.output} is one of the inputs; choose another name for -o")


def graph_or_name(options: argparse.Namespace) -> Graph | str | None:
    """A built-in graph stays a name, so that it keeps its scene and its shared networks."""
    from gatviz.data.load import built_in_name

    chosen = given(options, CHOICES)
    if not chosen and (options.graph is None or built_in_name(options.graph)):
        return options.graph
    if options.graph is None:
        raise InputError(f"--{min(chosen)} goes with a GRAPH")
    return loaded(options)


def loaded(options: argparse.Namespace) -> Graph:
    graph = gatviz.load(options.graph, **given(options, CHOICES))
    for line in graph.report or [repr(graph)]:
        say(with_flags(line))
    return graph


def graph_and_network(
    options: argparse.Namespace, may_be_untrained: bool = True
) -> tuple[Graph, Any]:
    """With no --network, one is trained."""
    from gatviz.core.training import Recipe, untrained

    if options.network and recipe(options):
        raise InputError(
            f"--{min(recipe(options))} is for training, so it cannot go with --network"
        )
    graph = loaded(options)
    if may_be_untrained and options.network is None and (graph.labels < 0).all():
        say("Untrained: this graph has no labels, so the network's weights are random")
        return graph, untrained(graph, Recipe(**recipe(options)))
    return graph, options.network or trained(graph, options)


def trained(graph: Graph, options: argparse.Namespace) -> PortableNetwork:
    from gatviz.analysis.metrics import accuracy

    tick = Ticker()

    def progress(epoch: Epoch) -> None:
        validation = epoch.validation and f", validation accuracy {epoch.validation.accuracy:.1%}"
        tick(f"Epoch {epoch.number}: loss {epoch.train.loss:.3f}{validation or ''}")

    network = gatviz.train(graph, progress=progress, **recipe(options))
    score = accuracy(network.run(graph), network.unseen(graph))
    measured = score and f": {score.value:.1%} accuracy on {len(score.right):,} held-out nodes"
    say(f"Trained {network.description}{measured or ''}")
    return network


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Ticker:
    """Says at most one line a second."""

    def __init__(self) -> None:
        self.last = -1.0

    def __call__(self, text: str) -> None:
        if time.monotonic() - self.last >= 1:
            self.last = time.monotonic()
            say(text)
