"""A function for each subcommand. Its docstring is its help."""

import argparse
import sys
from pathlib import Path
from typing import Any

import gatviz
from gatviz.cli import inputs
from gatviz.cli.flags import given
from gatviz.cli.inputs import Ticker, check_output, graph_and_network, graph_or_name, say
from gatviz.core.atomic import write_atomically
from gatviz.core.errors import InputError


def serve(options: argparse.Namespace) -> None:
    """Serve the explorer."""
    from gatviz.hosts.server import server
    from gatviz.state.state import State

    state = State.showing(graph_or_name(options), options.network)
    where = options.address, options.port, options.allow_origin, options.prefix
    server.serve(state, options.lesson, *where, options.processes)


def train(options: argparse.Namespace) -> None:
    """Train a network and save it."""
    check_output(options)
    inputs.trained(inputs.loaded(options), options).save(options.output)
    say(f"Saved {options.output}")


def attention(options: argparse.Namespace) -> None:
    """Write every attention weight to standard output, as CSV."""
    from gatviz.models.csv_export import attention_csv

    result = _traced(options)
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    attention_csv(result, sys.stdout)
    sys.stdout.flush()


def assess(options: argparse.Namespace) -> None:
    """Say whether attention matters in a network."""
    graph, network = graph_and_network(options, may_be_untrained=False)
    if not options.no_baselines:
        say("Measuring, and training any baselines that apply")
    report = gatviz.assess(graph, network, options.metric, baselines=not options.no_baselines)
    tables = [report.scores.reset_index(names=report.metric or ""), report.heads]
    if options.by:
        tables.append(report.attention_by(options.by))
    texts = (t.to_string(index=False, na_rep="–", float_format="{:.3f}".format) for t in tables)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print(report, *texts, sep="\n\n", flush=True)


def plot(options: argparse.Namespace) -> None:
    """Draw attention, or one node's explanation, as a figure."""
    from gatviz.analysis.measures import NODE_COLOURS
    from gatviz.figures.saving import FORMATS, saved

    check_output(options)
    format = Path(options.output).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(f"{options.output} must end in one of .{', .'.join(FORMATS)}")
    if options.colour not in (None, *NODE_COLOURS):  # the figure would say so only after training
        raise InputError(f"--colour must be one of {', '.join(NODE_COLOURS)}")
    chosen = given(options, ["layer", "head", "focus", "scale", "colour", "near", "heard"])
    if options.why is None:
        shown = _traced(options)
    elif chosen or options.temperature != 1:
        flag = min(chosen, default="temperature")
        raise InputError(f"--why draws the whole network as trained, so it cannot go with --{flag}")
    else:
        shown = gatviz.explain(*graph_and_network(options), options.why)
    draw = gatviz.plot_matrix if options.matrix else gatviz.plot_graph
    write_atomically(options.output, saved(draw, shown, chosen, format=format))
    say(f"Saved {options.output}")


def export(options: argparse.Namespace) -> None:
    """Write one HTML file that works with no server and no network."""
    check_output(options)
    chosen = given(options, ["lesson", "show", "theme", "embed", "megabytes"])
    graph = graph_or_name(options)
    gatviz.export(options.output, graph, options.network, progress=Ticker(), **chosen)
    say(f"Saved {options.output} ({Path(options.output).stat().st_size / 1e6:.1f} MB)")


def _traced(options: argparse.Namespace) -> Any:
    from gatviz.core.trace import Conditions

    Conditions(options.temperature)  # refuses a bad temperature before any training
    return gatviz.trace(*graph_and_network(options), options.temperature)
