"""The HTML around the plots: scores, the legend, and what there is to know about the model."""

from functools import cache
from itertools import cycle
from typing import Any

import numpy as np

from gatviz.analysis.metrics import Accuracy, metric_for
from gatviz.core.graph import UNLABELLED
from gatviz.core.prediction import Classes, Labels, Prediction
from gatviz.figures import bonds, marks
from gatviz.figures.colours import class_colours
from gatviz.page.constants import MARKED_NODES
from gatviz.page.markup import render
from gatviz.page.tints import Tints
from gatviz.state.experiment import Experiment, Roles
from gatviz.state.snapshot import Snapshot

LISTED = 12  # classes in the legend


def readouts(snapshot: Snapshot, with_baselines: bool) -> str:
    graph, trace = snapshot.graph, snapshot.trace
    whole = trace.prediction if trace.per_graph else None
    before = snapshot.unedited.prediction if snapshot.unedited else None
    is_compared = snapshot.accuracy and snapshot.own_model is None
    return render(
        "readouts",
        snapshot=snapshot,
        whole=whole and _in_words(whole, before),
        score=_score(snapshot),
        mixing=snapshot.settings.mixing if snapshot.is_rewired else None,
        baselines=baseline_scores(snapshot, with_baselines) if is_compared else {},
        edges=graph.edge_count,
        degree=graph.edge_count * (1 if graph.directed else 2) / graph.n,
        directed=graph.directed,
    )


def _score(snapshot: Snapshot) -> dict[str, Any] | None:
    prediction = snapshot.prediction
    if prediction is None or not (rows := snapshot.held_out & prediction.known).any():
        return None
    metric = metric_for(prediction, rows, "accuracy" if isinstance(prediction, Classes) else None)
    assert metric.measure is not None
    title = "Classification accuracy" if isinstance(prediction, Classes) else metric.title
    value = metric.text(metric.measure(prediction, rows).value)
    return {"title": title, "value": value, "nodes": int(rows.sum())}


def _in_words(prediction: Prediction, before: Prediction | None) -> dict[str, str]:
    """One graph's prediction beside its truth."""
    graph, is_known = prediction.graph, prediction.known[0]

    def said(values: Any) -> str:
        if isinstance(prediction, Classes):
            return graph.class_name(values)
        texts = [f"{value:.4g}" for value in values]
        if isinstance(prediction, Labels):
            names = dict(enumerate(graph.class_names))
            texts = [names.get(k, f"Label {k}") for k in np.flatnonzero(values == 1).tolist()]
        return (", ".join(texts[:4]) + ", …" * (len(texts) > 4)).replace("-", "−") or "no label"

    guess, error = prediction.predicted[0], prediction.error[0]
    words = {"guess": said(guess), "truth": said(prediction.truth[0]) if is_known else ""}
    if isinstance(prediction, Classes):
        words["detail"] = f"{prediction.probabilities[0, guess]:.1%}"
        if isinstance(before, Classes):
            words["before"] = f"{before.probabilities[0, guess]:.1%}"
    elif before is not None:
        words["before"] = said(before.predicted[0])
    mark = "✕ wrong" if error else "✓ right"
    return words | {"verdict": f"off by {error:.3g}" if prediction.task == "values" else mark}


def baseline_scores(snapshot: Snapshot, wanted: bool) -> dict[str, Accuracy | None]:
    scores = snapshot.baseline_accuracy if wanted else {}
    has_skip = snapshot.trained and snapshot.trained.skip  # then the fair rival has one too
    names = "plain_mean_with_skip" if has_skip else "plain_mean", "features_alone"
    return {name.replace("_", " ").capitalize(): scores.get(name) for name in names}


@cache
def caption(graph: str) -> str:
    return render("caption", graph=graph)


def legend(snapshot: Snapshot, tints: Tints | None) -> str:
    prediction = snapshot.prediction
    return snapshot.memo(
        _legend,
        snapshot.experiment,
        snapshot.roles,
        prediction.task if prediction else None,
        bool(prediction and prediction.known.any()),
        tints and tints[:3],
        bool(snapshot.active),
        any(layer.dense for layer in snapshot.layers),
    )


def _legend(
    experiment: Experiment,
    roles: Roles,
    task: str | None,
    has_truth: bool,
    ramp: tuple[str, float, float] | None,
    is_edited: bool,
    is_dense: bool,
) -> str:
    graph, has_values = experiment.graph, ramp and ramp[0] == "value"
    labelled, can_be_wrong = graph.labels != UNLABELLED, task not in (None, "values")
    by_class = not ramp and (labelled.any() or task == "classes")
    keys = {
        "unlabelled": by_class and not labelled.all(),
        "ring": (by_class and labelled.any()) or has_values,
        "disc": (by_class and task == "classes") or has_values,
        "wrong": can_be_wrong and has_truth and not ramp,
        "unreliable": experiment.unreliable is not None,
        "taught": by_class and task and graph.n <= MARKED_NODES and roles.training.any(),
        "flipped": is_edited and can_be_wrong,
        "beyond": is_dense,
        "bonds": bonds.is_molecule(graph),
    }
    # The matrix's strips show the classes even where the nodes do not.
    classes = graph.class_names if by_class or labelled.any() else []
    types = graph.types.node_types if graph.types and len(graph.types.node_types) > 1 else ()
    return render(
        "legend",
        classes=list(zip(classes, class_colours(len(classes)), strict=True)),
        types=list(zip(types, cycle(marks.SHAPES))),
        ramp=ramp,
        keys={key for key, applies in keys.items() if applies},
        words=marks.WORDS,
        listed=LISTED,
    )


def about(snapshot: Snapshot) -> str:
    """How the rows of a typed graph add up, and what the page cannot show of the model."""
    layers, types = snapshot.layers, snapshot.graph.types
    ways = {layer.per_relation for layer in layers if layer.relation is not None}
    if not (ways or snapshot.trace.left_out):
        return ""
    weighed = {
        number: [
            (relation, weight)
            for relation, weight in zip(types.relations, layer.relation_weight, strict=True)
            if weight > 0
        ]
        for number, layer in enumerate(layers, 1)
        if types and layer.relation_weight is not None
    }
    apart = [k for k, layer in enumerate(layers, 1) if layer.per_relation]
    return render(
        "about", ways=ways, apart=apart, weighed=weighed, left_out=snapshot.trace.left_out
    )


def mistakes(snapshot: Snapshot) -> str:
    """Where the focused node, or the graph on show, stands among the mistakes."""
    prediction = snapshot.trace.prediction if snapshot.is_trained else None
    here = snapshot.settings.member if snapshot.trace.per_graph else snapshot.node
    if prediction is None or here is None:
        return ""
    if snapshot.source.needs_a_pass(snapshot.trace):
        return ""  # that waits until somebody asks for a mistake
    rows, held_out = snapshot.mistakes
    (found,) = np.nonzero(rows == here)
    if not len(found):
        return ""
    place, count, where = found[0] + 1, len(rows), ""
    if place <= held_out:
        count, where = held_out, " on unseen nodes"
    elif held_out:
        place, count, where = place - held_out, count - held_out, " on other nodes"
    return f"{'Error' if prediction.task == 'values' else 'Mistake'} {place:,} of {count:,}{where}"
