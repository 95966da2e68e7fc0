"""The panel “What if”."""

import numpy as np

from gatviz.analysis import measures
from gatviz.page.markup import render
from gatviz.page.panels import LISTED
from gatviz.state.snapshot import Snapshot


def what_if(snapshot: Snapshot) -> str:
    cells = snapshot.shown_cells
    row = np.array([], int) if snapshot.node is None else cells.row(snapshot.node)
    row = row[cells.source[row] != snapshot.node]
    if snapshot.node is not None:  # on a directed graph, an edge may only lead away from it
        column = cells.column(snapshot.node)
        row = np.append(
            row, column[~np.isin(cells.target[column], [snapshot.node, *cells.source[row]])]
        )
    other = cells.source + cells.target - (snapshot.node or 0)
    strongest = row[np.argsort(-snapshot.shown_alpha[row], kind="stable")[:LISTED]]
    return render(
        "whatif",
        snapshot=snapshot,
        names=snapshot.graph.node_ids,
        neighbours=[(int(other[c]), snapshot.shown_alpha[c]) for c in strongest],
        more=len(row) - len(strongest),
        flipped=np.flatnonzero(snapshot.flipped).tolist(),
        listed=2 * LISTED,
        before=snapshot.unedited and measures.accuracy(snapshot.unedited, snapshot.held_out),
    )
