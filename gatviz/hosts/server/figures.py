"""Share's figures, drawn by the same functions that Python users call."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gatviz.core.errors import InputError
from gatviz.hosts.server import outgoing, remote, threads
from gatviz.hosts.server.downloads import deliver
from gatviz.hosts.server.jobs import Progress
from gatviz.hosts.server.session import Session
from gatviz.page.share import caption, figure_options
from gatviz.state.snapshot import Snapshot


def start(session: Session, shown: Snapshot, choice: tuple[str, str]) -> None:
    plot, format = choice
    now = session.state.snapshot(wait=False)
    if not now.is_final and now.live_epoch is None:
        raise InputError("The network is still training. Save the figure when it has finished")

    async def write(progress: Progress) -> None:
        draw = await threads.run(threads.LARGE_FRAMES, _drawing, now, plot, format)
        is_remote = now.source.members == 1 and not remote.is_small(now.graph)
        work = partial(outgoing.whole, draw)
        await deliver(session, f"gatviz-{plot}.{format}", work, progress, is_remote)

    if not session.jobs.start_slow("download", "Drawing the figure…", write):
        raise InputError("The last download is still being prepared")


def _drawing(snapshot: Snapshot, plot: str, format: str) -> Callable[..., bytes]:
    options = figure_options(snapshot, plot) | {"arrangement": snapshot.arrangement}
    trace = replace(snapshot.trace, graph=remote.without_features(snapshot.trace.graph))
    return partial(outgoing.figure, trace, plot, options, caption(snapshot, plot), format)
