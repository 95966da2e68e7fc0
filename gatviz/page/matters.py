"""The panel “Does attention matter?”."""

import numpy as np

from gatviz.analysis import measures
from gatviz.core.graph import UNLABELLED
from gatviz.figures.colours import class_colours
from gatviz.page.markup import render
from gatviz.page.readouts import baseline_scores
from gatviz.state.snapshot import Snapshot

TABLE_CLASSES = 10
HISTOGRAM_BINS = 20


def matters(snapshot: Snapshot) -> str:
    cells, graph, judged = snapshot.shown_cells, snapshot.graph, snapshot.as_trained().judged()
    learned = judged.accuracy if snapshot.is_final else None
    rivals: dict[str, measures.Accuracy | None] = {}
    if learned:
        retrained = {
            f"{title}, retrained": score for title, score in baseline_scores(judged).items()
        }
        rivals = {"α forced uniform": judged.forced_uniform, **retrained}
    evenness = measures.evenness(cells, snapshot.alphas[snapshot.shown_layer])
    bins = np.minimum(evenness * HISTOGRAM_BINS, HISTOGRAM_BINS - 1).astype(int)
    classes = len(graph.class_names) if (graph.labels != UNLABELLED).any() else 0
    flows = [
        measures.class_flow(cells, alpha, graph.labels, classes)
        for alpha in (snapshot.shown_alpha, measures.uniform(cells))
    ]
    return render(
        "matters",
        snapshot=snapshot,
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
