"""The subcommands' arguments and help."""

import argparse
from importlib.metadata import version
from typing import Any, NoReturn

from gatviz.cli import commands
from gatviz.cli.flags import RECIPE, add_choices, number_or_name


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parser_of_commands() -> Parser:
    parser = Parser(prog="gatviz", description="See what a graph attention network attends to.")
    parser.add_argument("--version", action="version", version=version("gatviz"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, needs_graph: bool) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        sub.set_defaults(run=run)
        sub.add_argument(
            "graph",
            nargs=None if needs_graph else "?",
            metavar="GRAPH",
            help="a file, or a built-in name such as karate or cora",
        )
        add_choices(sub)
        if run is not commands.train:
            sub.add_argument(
                "--network", metavar="FILE", help="a saved network, or a CSV of recorded attention"
            )
        if run not in (commands.serve, commands.export):
            for name, kind in RECIPE.items():
                sub.add_argument(f"--{name}", type=kind, help="as in gatviz.train")
            sub.add_argument("--skip", action="store_true", default=None, help="as in gatviz.train")
        if run in (commands.serve, commands.export):
            sub.add_argument("--lesson", help="a built-in lesson's name, or a file")
        if run in (commands.train, commands.export, commands.plot):
            sub.add_argument("-o", "--output", required=True, metavar="FILE")
        return sub

    serve = command(commands.serve, needs_graph=False)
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
    command(commands.train, needs_graph=True)
    command(commands.attention, needs_graph=True).add_argument(
        "--temperature", type=float, default=1.0
    )
    assess = command(commands.assess, needs_graph=True)
    assess.add_argument("--metric", help="accuracy or roc_auc; by default, the one that fits")
    assess.add_argument(
        "--by", metavar="GROUPS", help="add where attention goes: label, names or a feature"
    )
    assess.add_argument("--no-baselines", action="store_true", help="train no networks to compare")
    _add_figure(command(commands.plot, needs_graph=True))
    export = command(commands.export, needs_graph=False)
    export.add_argument("--theme", default="light", help="light or dark")
    export.add_argument("--embed", action="store_true", help="leave out the title and the menu")
    export.add_argument("--show", metavar="PARTS", help="such as graph,matrix,temperature")
    export.add_argument("--megabytes", type=float, help="the most that the file may take")
    return parser


def _add_figure(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "the figure", "As in gatviz.plot_graph. -o ends in .pdf, .svg or .png."
    )
    group.add_argument("--matrix", action="store_true", help="draw the matrix, not the graph")
    subject = group.add_mutually_exclusive_group()
    subject.add_argument("--focus", metavar="ID", help="draw only this node's attention")
    subject.add_argument("--why", metavar="ID", help="draw this node's flows and effects")
    group.add_argument("--layer", type=int, help="from 0; default: 0")
    group.add_argument("--head", type=number_or_name, help="from 0; default: mean")
    group.add_argument("--scale", choices=["alpha", "relative"])
    group.add_argument("--colour", help="what colours the nodes, such as error or entropy")
    group.add_argument("--near", action="store_true", default=None, help="rings around the focus")
    group.add_argument(
        "--heard", action="store_true", default=None, help="who attends to the focus"
    )
    group.add_argument("--temperature", type=float, default=1.0)
