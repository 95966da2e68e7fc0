"""What a visitor can take away. A large file goes in pieces, as the browser has room for them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from gatviz.core.errors import InputError
from gatviz.hosts.offline.export import offline_page
from gatviz.hosts.server import outgoing, processes, remote, threads
from gatviz.hosts.server.handover import PortableState, can_travel
from gatviz.hosts.server.jobs import Progress
from gatviz.hosts.server.session import Session
from gatviz.hosts.server.trainer import Trainer
from gatviz.state.settings import MEAN
from gatviz.state.snapshot import Snapshot
from gatviz.state.state import State

QUICK_ROWS = 20_000  # a table this short is written sooner than a process starts
PATIENCE_SECONDS = 60  # for a browser to take one piece, after which its worker serves others


def start(session: Session, what: str) -> None:
    """Prepare a file in the background, for the state as it stands now."""
    state, place = session.state.copy(), session.place
    live = session.updates.snapshot if session.state.live else None
    if live and what == "page":
        raise InputError("An offline file holds the trained network. Go back to that first")

    async def write(progress: Progress) -> None:
        work: Callable[..., bytes]
        if what == "page":
            portable = await threads.run(threads.FRAMES, PortableState.of, state)
            is_remote = all(map(can_travel, portable.experiments.values()))
            page = portable.offline_page if is_remote else partial(offline_page, state)
            name = "gatviz.html"
            work = partial(outgoing.whole, partial(page, session.appearance, place))
        else:
            snapshot = live or await _trained(state, progress)
            name, work, is_remote = await threads.run(threads.LARGE_FRAMES, _table, what, snapshot)
        await deliver(session, name, work, progress, is_remote)

    if not session.jobs.start_slow("download", "Preparing the file…", write):
        raise InputError("The last download is still being prepared")


async def deliver(
    session: Session, name: str, work: Callable[..., bytes], progress: Progress, is_remote: bool
) -> None:
    """Run one of outgoing.py's functions, and pass on its pieces. It waits while each is sent."""
    loop, sent = asyncio.get_running_loop(), 0
    sending: Future[None] = Future()

    def report(news: Any) -> None:
        nonlocal sent, sending
        if not isinstance(news, outgoing.Piece):
            progress(news)
            return
        piece = {"number": sent, "gzipped": news.gzipped}
        sending = asyncio.run_coroutine_threadsafe(session.send_unasked({"piece": piece}), loop)
        try:
            sending.result(PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError("The download stalled. Try again") from None
        sent += 1
        if sent % 8 == 1:
            progress(f"Sending {name}: {sent * outgoing.PIECE_BYTES / 1e6:.0f} MB")

    try:
        if is_remote:
            end = await processes.run(processes.DOWNLOADS, work, progress=report)
        else:
            end = await threads.run(threads.PAGES, partial(work, progress=report))
    finally:
        sending.cancel()  # or an abandoned download would keep its place among the workers
    session.outbox["download"] = {"name": name, "content": end, "pieces": sent}


async def _trained(state: State, progress: Progress) -> Snapshot:
    if run := state.runs().get("shown"):
        text = "The file follows when training ends: epoch {}".format
        await Trainer().finish(run, state.source(), lambda epoch: progress(text(epoch)))
    return state.snapshot(wait=False)


def _table(what: str, snapshot: Snapshot) -> tuple[str, Callable[..., bytes], bool]:
    """The file's name, what writes it, and whether that is worth a process."""
    graph = remote.without_features(snapshot.trace.graph)
    trace, name = replace(snapshot.trace, graph=graph), what
    if what == "predictions":
        held_out = None if trace.per_graph else snapshot.held_out
        work, rows = partial(outgoing.predictions, trace, held_out), graph.n
    elif what == "shown":
        layer, head = snapshot.shown_layer, snapshot.shown_head
        name = f"attention-layer-{layer + 1}-{'mean' if head == MEAN else f'head-{head + 1}'}"
        choice = {"layer": layer, "head": "mean" if head == MEAN else head}
        work, rows = partial(outgoing.attention, trace, choice), len(trace.layers[layer].alpha)
    else:
        name, rows = "attention", sum(layer.alpha.size for layer in trace.layers)
        work = partial(outgoing.attention, trace, {})
    epoch = "" if snapshot.live_epoch is None else f"-epoch-{snapshot.live_epoch}"
    is_remote = rows > QUICK_ROWS and snapshot.source.members == 1
    return f"gatviz-{name}{epoch}.csv", work, is_remote
