"""Share's figures, drawn by the same functions that Python users call."""

from typing import Any

from gatviz.core.errors import InputError
from gatviz.hosts.server import workers
from gatviz.hosts.server.session import Session
from gatviz.page.share import caption, figure_options
from gatviz.state.snapshot import Snapshot


def start(session: Session, shown: Snapshot, choice: tuple[str, str]) -> None:
    plot, format = choice
    now = session.state.snapshot(wait=False)
    if not now.is_final and now.live_epoch is None:
        raise InputError("The network is still training. Save the figure when it has finished")

    async def write(_: Any) -> None:
        content = await workers.run(workers.TABLES, figure, now, plot, format)
        session.outbox["download"] = {"name": f"gatviz-{plot}.{format}", "content": content}

    if not session.jobs.start_slow("download", "Drawing the figure…", write):
        raise InputError("The last download is still being prepared")


def figure(snapshot: Snapshot, plot: str, format: str) -> bytes:
    # Matplotlib is slow to import, and most visitors never need it.
    from gatviz.figures.graph import plot_graph
    from gatviz.figures.matrix import plot_matrix
    from gatviz.figures.saving import saved

    draw = {"graph": plot_graph, "matrix": plot_matrix}[plot]
    options = figure_options(snapshot, plot) | {"arrangement": snapshot.arrangement}
    return saved(draw, snapshot.trace, options, caption(snapshot, plot), format)
