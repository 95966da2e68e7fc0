"""The `gatviz` command. Each subcommand imports only what it needs, so that it starts quickly."""

import argparse
import os
import re
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NoReturn

from gatviz.core.errors import InputError

if TYPE_CHECKING:
    from gatviz.core.graph import Graph
    from gatviz.core.training import Epoch
    from gatviz.models.portable import PortableNetwork

RECIPE = {"kind": str, "layers": int, "heads": int, "hidden": int, "epochs": int, "seed": int}
# The options of `load` that name columns: how many each takes, and what they hold.
COLUMNS: dict[str, tuple[Any, str]] = {
    "ends": (2, "the edge list's source and target"),
    "id": (None, "the ids that the edges use"),
    "label": (None, "the classes"),
    "features": ("*", "the features; with no column, structural ones"),
    "names": (None, "the text to show for each node"),
    "positions": (2, "where to draw each node"),
    "split": (None, "train, val and test; or a number, for one of several splits"),
}
CHOICES = ("nodes", "directed", *COLUMNS, "header", "decimal")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except InputError as error:
        print("gatviz:", _with_flags(" ".join(str(error).splitlines())), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit fails to flush
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has had enough
            print("gatviz:", error, file=sys.stderr)
            return 1
    return 0


def _parser() -> Parser:
    parser = Parser(prog="gatviz", description="See what a graph attention network attends to.")
    parser.add_argument("--version", action="version", version=version("gatviz"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, needs_graph: bool) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            run.__name__.strip("_"), help=run.__doc__, description=run.__doc__
        )
        sub.set_defaults(run=run)
        sub.add_argument(
            "graph",
            nargs=None if needs_graph else "?",
            metavar="GRAPH",
            help="a file, or a built-in name such as karate or cora",
        )
        _add_choices(sub)
        if run is not _train:
            sub.add_argument(
                "--network", metavar="FILE", help="a saved network, or a CSV of recorded attention"
            )
        if run in (_train, _attention):
            for name, kind in RECIPE.items():
                sub.add_argument(f"--{name}", type=kind, help="as in gatviz.train")
            sub.add_argument("--skip", action="store_true", default=None, help="as in gatviz.train")
        if run in (_serve, _export):
            sub.add_argument("--lesson", help="a built-in lesson's name, or a file")
        if run in (_train, _export):
            sub.add_argument("-o", "--output", required=True, metavar="FILE")
        return sub

    serve = command(_serve, needs_graph=False)
    serve.add_argument("--port", type=int, default=5006, help="default: 5006")
    serve.add_argument("--address", default="127.0.0.1", help="default: this machine only")
    serve.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="HOST[:PORT]",
        help="the name by which visitors reach this server; may be repeated",
    )
    serve.add_argument("--prefix", default="", help="the path that a proxy serves it under")
    serve.add_argument("--processes", type=int, default=1, help="how many share the port")
    command(_train, needs_graph=True)
    command(_attention, needs_graph=True).add_argument("--temperature", type=float, default=1.0)
    export = command(_export, needs_graph=False)
    export.add_argument("--theme", default="light", help="light or dark")
    export.add_argument("--embed", action="store_true", help="leave out the title and the menu")
    export.add_argument("--show", metavar="PARTS", help="such as graph,matrix,temperature")
    export.add_argument("--megabytes", type=float, help="the most that the file may take")
    return parser


def _add_choices(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading the graph", "A COLUMN is a name, or a position from 0 where there is no header."
    )
    switch = argparse.BooleanOptionalAction
    group.add_argument("--nodes", metavar="FILE", help="a table with a row for each node")
    group.add_argument("--directed", action=switch, help="whether each edge runs one way")
    for name, (count, holds) in COLUMNS.items():
        kind = _number_or_name if name == "split" else str
        group.add_argument(f"--{name}", nargs=count, type=kind, metavar="COLUMN", help=holds)
        if name not in ("ends", "features"):
            none = "number the rows from 0" if name == "id" else "there is none"
            group.add_argument(
                f"--no-{name}", dest=name, action="store_false", default=None, help=none
            )
    group.add_argument("--header", action=switch, help="whether the first row names the columns")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark: . or ,")


def _number_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _with_flags(message: str) -> str:
    """The loader names Python's arguments, and here they are flags."""
    message = re.sub(r"\b(header|directed)=(True|False)", r"--\2\1", message)
    message = message.replace("--True", "--").replace("--False", "--no-")
    argument = rf"(?<![^ (])({'|'.join(CHOICES)})=(?:(?=['\d])()|(?![^ ;,)]))"
    return re.sub(argument, lambda found: f"--{found[1]}" + " " * (found[2] is not None), message)


def _serve(options: argparse.Namespace) -> None:
    """Serve the explorer."""
    from gatviz.hosts.server.server import serve
    from gatviz.state.state import State

    state = State.showing(_graph(options), options.network)
    serve(
        state,
        options.lesson,
        options.address,
        options.port,
        options.allow_origin,
        options.prefix,
        options.processes,
    )


def _train(options: argparse.Namespace) -> None:
    """Train a network and save it."""
    _check_output(options)
    _trained(_load(options), options).save(options.output)
    _say(f"Saved {options.output}")


def _attention(options: argparse.Namespace) -> None:
    """Write every attention weight to standard output, as CSV."""
    from gatviz.api.tracing import trace
    from gatviz.core.trace import Conditions
    from gatviz.core.training import Recipe, untrained
    from gatviz.models.csv_export import attention_csv

    Conditions(options.temperature)  # refused now, not after training
    if options.network and _recipe(options):
        raise InputError(
            f"--{min(_recipe(options))} is for training, so it cannot go with --network"
        )
    graph, network = _load(options), options.network
    if network is None and (graph.labels < 0).all():
        _say("Untrained: this graph has no labels, so the network's weights are random")
        network = untrained(graph, Recipe(**_recipe(options)))
    result = trace(graph, network or _trained(graph, options), options.temperature)
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    attention_csv(result, sys.stdout)
    sys.stdout.flush()


def _export(options: argparse.Namespace) -> None:
    """Write one HTML file that works with no server and no network."""
    from gatviz.hosts.offline.export import export

    _check_output(options)
    chosen = {
        name: getattr(options, name) for name in ("lesson", "show", "theme", "embed", "megabytes")
    }
    export(options.output, _graph(options), options.network, progress=Ticker(), **chosen)
    _say(f"Saved {options.output} ({os.stat(options.output).st_size / 1e6:.1f} MB)")  # noqa: PTH116


def _check_output(options: argparse.Namespace) -> None:
    from gatviz.core.atomic import check_writable

    target = check_writable(options.output)
    for name in ("graph", "nodes", "network", "lesson"):
        source = getattr(options, name, None)
        if source and target.exists() and os.path.exists(source) and target.samefile(source):  # noqa: PTH110
            raise InputError(f"{options.output} is one of the inputs; choose another name for -o")


def _graph(options: argparse.Namespace) -> "Graph | str | None":
    """A built-in graph stays a name, so that it keeps its scene and its shared networks."""
    from gatviz.data.load import built_in_name

    chosen = _given(options, CHOICES)
    if not chosen and (options.graph is None or built_in_name(options.graph)):
        return options.graph
    if options.graph is None:
        raise InputError(f"--{min(chosen)} goes with a GRAPH")
    return _load(options)


def _load(options: argparse.Namespace) -> "Graph":
    from gatviz.data.load import load

    graph = load(options.graph, **_given(options, CHOICES))
    for line in graph.report or [repr(graph)]:
        _say(_with_flags(line))
    return graph


def _recipe(options: argparse.Namespace) -> dict[str, Any]:
    return _given(options, [*RECIPE, "skip"])


def _given(options: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def _trained(graph: "Graph", options: argparse.Namespace) -> "PortableNetwork":
    from gatviz.analysis.measures import accuracy
    from gatviz.api.training import train

    tick = Ticker()

    def progress(epoch: "Epoch") -> None:
        validation = epoch.validation and f", validation accuracy {epoch.validation.accuracy:.1%}"
        tick(f"Epoch {epoch.number}: loss {epoch.train.loss:.3f}{validation or ''}")

    network = train(graph, progress=progress, **_recipe(options))
    score = accuracy(network.run(graph), network.unseen(graph))
    measured = score and f": {score.value:.1%} accuracy on {len(score.right):,} held-out nodes"
    _say(f"Trained {network.description}{measured or ''}")
    return network


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Ticker:
    """Says at most one line a second."""

    def __init__(self) -> None:
        self.last = -1.0

    def __call__(self, text: str) -> None:
        if time.monotonic() - self.last >= 1:
            self.last = time.monotonic()
            _say(text)
