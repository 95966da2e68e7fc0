"""The readouts, the legend and the side panels, as HTML."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gatviz.analysis import measures
from gatviz.analysis.worked import work_through
from gatviz.core.arrays import Array
from gatviz.core.graph import UNLABELLED
from gatviz.core.network import Network
from gatviz.core.scorers import SCORERS
from gatviz.figures.colours import class_colours
from gatviz.lessons.cards import Card
from gatviz.page.markup import render
from gatviz.state.subject import Subject
from gatviz.state.view import MEAN, View

LISTED = 12  # rows in a panel's table or list
TABLE_CLASSES = 10
HISTOGRAM_BINS = 20
MARKED_NODES = 100  # as in graph.js


def readouts(view: View, with_baselines: bool) -> str:
    graph, trace = view.graph, view.trace
    prediction = None
    if trace.per_graph and trace.predicted is not None:
        truth = UNLABELLED if graph.graph_y is None else graph.graph_y[0]
        names = dict(enumerate(graph.class_names))
        guess = trace.predicted[0]
        prediction = {"guess": names.get(guess, f"Class {guess}"), "truth": names.get(truth)}
    return render(
        "readouts",
        view=view,
        prediction=prediction,
        held_out=int(view.held_out.sum()),
        baselines=_baselines(view, with_baselines)
        if view.accuracy and view.subject.trainer
        else {},
        edges=graph.edge_count,
        degree=graph.edge_count * (1 if graph.directed else 2) / graph.n,
        directed=graph.directed,
    )


@cache
def caption(graph: str) -> str:
    return render("caption", graph=graph)


def _baselines(view: View, wanted: bool = True) -> dict[str, measures.Accuracy | None]:
    scores = view.baseline_accuracy if wanted else {}
    return {SCORERS[k].title: scores.get(k) for k in ("uniform", "features")}


def legend(
    subject: Subject, trained_on: Array, predicts_nodes: bool, active: tuple[Any, ...]
) -> str:
    graph = subject.graph
    return render(
        "legend",
        classes=list(zip(graph.class_names, class_colours(len(graph.class_names)), strict=True)),
        listed=LISTED,
        labelled=(graph.labels != UNLABELLED).any(),
        unlabelled=(graph.labels == UNLABELLED).any(),
        predicts=predicts_nodes,
        unreliable=getattr(subject.graph, "unreliable", None) is not None,
        taught=predicts_nodes and graph.n <= MARKED_NODES and trained_on.any(),
        edited=bool(active),
    )


def matters(view: View) -> str:
    cells, graph, judged = view.shown_cells, view.graph, view.judged()
    learned = judged.accuracy
    rivals: dict[str, measures.Accuracy | None] = {}
    if learned:
        retrained = {f"{title}, retrained": score for title, score in _baselines(judged).items()}
        rivals = {"α forced uniform": judged.forced_uniform, **retrained}
    evenness = measures.evenness(cells, view.alphas[view.shown_layer])
    bins = np.minimum(evenness * HISTOGRAM_BINS, HISTOGRAM_BINS - 1).astype(int)
    classes = len(graph.class_names) if (graph.labels != UNLABELLED).any() else 0
    flows = [
        measures.class_flow(cells, alpha, graph.labels, classes)
        for alpha in (view.shown_alpha, measures.uniform(cells))
    ]
    return render(
        "matters",
        view=view,
        learned=learned,
        graphs=judged.graph.n // graph.n,
        rivals={title: score for title, score in rivals.items() if score},
        heads=[
            (head.mean(), np.bincount(counts, minlength=HISTOGRAM_BINS) / len(head))
            for head, counts in zip(evenness, bins, strict=True)
            if len(head)
        ],
        evenness=evenness.mean() if evenness.size else None,
        classes=graph.class_names[:classes],
        colours=class_colours(classes),
        flows=flows,
        table_classes=TABLE_CLASSES,
    )


def arithmetic(view: View) -> str:
    if not isinstance(view.model, Network) or view.node is None or view.shown_head == MEAN:
        return render("arithmetic", view=view, ours=isinstance(view.model, Network), work=None)
    layer, head = view.shown_layer, view.shown_head
    work = work_through(
        view.model, view.graph, view.features, view.conditions, layer, head, view.node
    )
    order = np.argsort(-work.alpha, kind="stable")
    own = np.flatnonzero(work.sources == view.node)
    rows = list(dict.fromkeys([*order[:LISTED], *own]))
    rest = np.setdiff1d(order, rows)
    return render(
        "arithmetic",
        view=view,
        ours=True,
        work=work,
        rows=rows,
        rest=rest,
        names=view.graph.node_ids,
        relative=work.alpha / work.alpha.max(),  # equals exp(e/T − its maximum)
        messages=work.alpha[:, None] * work.z,
        narrow=len(work.layer.W) <= LISTED,
        muted=(layer, head) in view.mutes,
    )


def what_if(view: View) -> str:
    cells = view.shown_cells
    row = np.array([], int) if view.node is None else cells.row(view.node)
    row = row[cells.source[row] != view.node]
    strongest = row[np.argsort(-view.shown_alpha[row], kind="stable")[:LISTED]]
    return render(
        "whatif",
        view=view,
        names=view.graph.node_ids,
        neighbours=[(int(cells.source[c]), view.shown_alpha[c]) for c in strongest],
        more=len(row) - len(strongest),
        flipped=np.flatnonzero(view.flipped).tolist(),
        listed=2 * LISTED,
        before=view.unedited and measures.accuracy(view.unedited, view.held_out),
    )


def report(view: View) -> str:
    return render("report", graph=view.source.graph, view=view)


def lesson_card(card: Card | None) -> str:
    return "" if card is None else render("lesson", card=card, place=card.place, about=_about(card))


def _about(card: Card) -> dict[str, Any]:
    """The settings that a card's text describes. With no number quoted, any node will do."""
    about = card.view.shown_settings()
    del about["panel"]
    if about["focus"] is None or len(card.say) + len(card.question) <= 2:
        del about["focus"]
    return about


SIDE_PANELS: dict[str, Callable[[View], str]] = {
    "arithmetic": arithmetic,
    "matters": matters,
    "whatif": what_if,
    "data": report,
}
