"""A function for each subcommand. Its docstring is its help."""

import argparse
import sys
from pathlib import Path
from typing import Any

from gatviz.cli import inputs
from gatviz.cli.flags import given
from gatviz.cli.inputs import Ticker, check_output, graph_and_network, graph_or_name, say
from gatviz.core.errors import InputError


def serve(options: argparse.Namespace) -> None:
    """Serve the explorer."""
    from gatviz.hosts.server import server
    from gatviz.state.state import State

    state = State.showing(graph_or_name(options), options.network)
    server.serve(
        state,
        options.lesson,
        options.address,
        options.port,
        options.allow_origin,
        options.prefix,
        options.processes,
    )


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
    from gatviz.api import questions

    graph, network = graph_and_network(options, may_be_untrained=False)
    if not options.no_baselines:
        say("Measuring, and training any baselines that apply")
    report = questions.assess(graph, network, options.metric, baselines=not options.no_baselines)
    tables = [report.scores.reset_index(names=report.metric or ""), report.heads]
    if options.by:
        tables.append(report.attention_by(options.by))
    texts = (t.to_string(index=False, na_rep="–", float_format="{:.3f}".format) for t in tables)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print(report, *texts, sep="\n\n", flush=True)


def plot(options: argparse.Namespace) -> None:
    """Draw attention, or one node's explanation, as a figure."""
    from gatviz.analysis.measures import NODE_COLOURS
    from gatviz.api.questions import explain
    from gatviz.core.atomic import write_atomically
    from gatviz.figures.graph import plot_graph
    from gatviz.figures.matrix import plot_matrix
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
        shown = explain(*graph_and_network(options), options.why)
    draw = plot_matrix if options.matrix else plot_graph
    write_atomically(options.output, saved(draw, shown, chosen, format=format))
    say(f"Saved {options.output}")


def export(options: argparse.Namespace) -> None:
    """Write one HTML file that works with no server and no network."""
    from gatviz.hosts.offline.export import export

    check_output(options)
    chosen = given(options, ["lesson", "show", "theme", "embed", "megabytes"])
    export(options.output, graph_or_name(options), options.network, progress=Ticker(), **chosen)
    say(f"Saved {options.output} ({Path(options.output).stat().st_size / 1e6:.1f} MB)")


def _traced(options: argparse.Namespace) -> Any:
    from gatviz.api.tracing import trace
    from gatviz.core.trace import Conditions

    Conditions(options.temperature)  # refuses a bad temperature before any training
    return trace(*graph_and_network(options), options.temperature)
