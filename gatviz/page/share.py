"""The view as a figure: the options that redraw it, the Python that does so, and its caption."""

from typing import Any

from gatviz.data.built_in import TITLES
from gatviz.data.scenes import FAMILIES
from gatviz.figures.quantities import fitted_top
from gatviz.page.markup import render
from gatviz.state.fields import edit_in_words
from gatviz.state.settings import MEAN
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import OWN

NAMED_EDITS = 12


def share(snapshot: Snapshot) -> str:
    return render("figure", code=python_call(snapshot), is_live=snapshot.live_epoch is not None)


def figure_options(snapshot: Snapshot, plot: str) -> dict[str, Any]:
    """For `plot_graph` or `plot_matrix`, as `plot` says. Defaults are left out."""
    shown = snapshot.shown_settings()
    options: dict[str, Any] = {}
    if snapshot.trace.layers:
        head = shown["head"]
        options |= {"layer": shown["layer"], "head": "mean" if head == MEAN else head}
        if shown["scale"] == "relative":
            options["scale"] = "relative"
        else:
            options["vmax"] = 1 if shown["scale"] == "alpha" else fitted_top(snapshot.shown_alpha)
    if snapshot.node is not None:
        options |= {"focus": snapshot.node, "heard": shown["heard"]}
    options["relation"] = shown["relation"]
    if plot == "graph":
        if shown["colour"] == "readout":
            options = {"readout": shown["readout"]}
        elif shown["colour"] != "class":
            options["colour"] = shown["colour"]
        options |= {"near": "focus" in options and shown["near"], "springs": shown["springs"]}
    return {k: value for k, value in options.items() if value is not None and value is not False}


def python_call(snapshot: Snapshot) -> str:
    settings = snapshot.settings
    if settings.graph == OWN and snapshot.own_model is not None:
        lines = ["state = page.state  # page = gatviz.explore(…), as you have left it"]
    else:
        source = repr(settings.graph) if settings.graph in TITLES else "graph"
        names = ["seed", "mixing"] if settings.graph in FAMILIES else ["skip"]
        names += ["kind", "heads", "temperature", "noise"]
        values = ", ".join(f"{name}={getattr(settings, name)!r}" for name in names)
        lines = [f"state = gatviz.explore({source}).state", f"state.param.update({values})"]
        if snapshot.active:
            lines.append(f"state.edits = {[tuple(edit) for edit in snapshot.active]}")
    for plot in ("graph", "matrix") if snapshot.trace.layers else ("graph",):
        options = "".join(f", {k}={value!r}" for k, value in figure_options(snapshot, plot).items())
        lines.append(f"gatviz.plot_{plot}(state.trace{options})")
    return "\n".join(lines)


def caption(snapshot: Snapshot, plot: str) -> str:
    """All that a reader needs to know about what the figure shows."""
    settings, options = snapshot.settings, figure_options(snapshot, plot)
    name = TITLES.get(settings.graph, snapshot.graph.name)
    if settings.graph in FAMILIES:
        name += f", seed {settings.seed}"
    if snapshot.is_rewired:
        name += f", rewired to {settings.mixing:.0%} of edges between classes"
    model = snapshot.model.description + ("" if snapshot.is_trained else ", untrained")
    if snapshot.live_epoch is not None:
        model += f", at epoch {snapshot.live_epoch}"
    head = "mean of the heads" if snapshot.shown_head == MEAN else f"head {snapshot.shown_head + 1}"
    shown = [f"Layer {snapshot.shown_layer + 1}", head]
    if "readout" in options:
        shown = [f"Readout {snapshot.readout + 1}"]
    for field, sign in (("temperature", "T"), ("noise", "σ")):
        if field not in snapshot.cannot:
            shown.append(f"{sign} = {getattr(settings, field):g}")
    sentences = [name, model, ", ".join(shown)]
    if "relation" in options and snapshot.graph.types:
        sentences.append(f"Only {' → '.join(snapshot.graph.types.relations[options['relation']])}")
    if "focus" in options:
        node = snapshot.experiment.titles[options["focus"]]
        heard, row = f"what others take from {node}", f"what {node} takes from others"
        sentences.append(f"Heard by: {heard}" if settings.heard else f"Focus: {row}")
    sentences += [edit_in_words(edit, snapshot) for edit in snapshot.active[:NAMED_EDITS]]
    if (more := len(snapshot.active) - NAMED_EDITS) > 0:
        sentences.append(f"And {more} more edits")
    return " ".join([*(f"{sentence}." for sentence in sentences), *snapshot.trace.left_out])
