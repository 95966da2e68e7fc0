"""`explain` and `assess` for a snapshot. Their slow parts can wait until a frame is sent."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gatviz.analysis.effects import Cutter, fall
from gatviz.analysis.explanation import Explanation
from gatviz.analysis.findings import measure
from gatviz.analysis.report import Report
from gatviz.analysis.scoring import Result
from gatviz.core.arrays import Features
from gatviz.core.network import Network
from gatviz.core.prediction import Prediction
from gatviz.core.trace import Conditions, Model, Trace
from gatviz.data.scenes import Scene
from gatviz.state.experiment import Experiment
from gatviz.state.settings import Edit, Pairs
from gatviz.state.snapshot import Snapshot

QUICK_EDGES = 1_000  # up to here, our networks' effects take no longer than drawing a frame
KEPT_REPORTS = 16  # for each experiment: the page's kinds × heads

# All visitors to an experiment share its reports, which go when it does.
_reports: WeakKeyDictionary[Experiment, dict[Model, Report]] = WeakKeyDictionary()


class Change(NamedTuple):
    """What the latest edit did to the output that is being explained."""

    before: Prediction
    effect: float


def has_subject(snapshot: Snapshot) -> bool:
    """Whether there is an output to explain: the graph's, or a focused node's."""
    return snapshot.trace.per_graph or snapshot.node is not None


def _subject(snapshot: Snapshot) -> int | None:
    return None if snapshot.trace.per_graph else snapshot.node


def _cutter(snapshot: Snapshot) -> Cutter:
    seen = snapshot.trace, snapshot.conditions, snapshot.features
    return snapshot.memo(Cutter, snapshot.model, *seen)


def pending(snapshot: Snapshot) -> Callable[[Snapshot], object] | None:
    """The slow measurement that the open panel is waiting for, if there is one."""
    panel = snapshot.settings.panel
    if panel == "whatif" and not explanation_is_ready(snapshot):
        return explanation
    if panel == "matters" and can_judge(snapshot):
        if not report_is_ready(snapshot):
            return report
        if not current_result_is_ready(snapshot):
            return current_result
    return None


def flow(snapshot: Snapshot) -> Explanation:
    """The explanation without its effects, which is quick on any graph."""
    of_flow = Explanation.of_flow
    return snapshot.memo(of_flow, snapshot.trace, _subject(snapshot), snapshot.conditions)


def explanation(snapshot: Snapshot) -> Explanation:
    if not snapshot.is_trained:
        return flow(snapshot)
    return snapshot.memo(_cutter(snapshot).explain, _subject(snapshot))


def explanation_is_ready(snapshot: Snapshot) -> bool:
    if not has_subject(snapshot) or not snapshot.is_trained:
        return True
    is_quick = isinstance(snapshot.model, Network) and len(snapshot.graph.edges) <= QUICK_EDGES
    return is_quick or snapshot.memo.knows(_cutter(snapshot).explain, _subject(snapshot))


def latest_change(snapshot: Snapshot) -> Change | None:
    after, row = snapshot.trace.prediction, _subject(snapshot) or 0
    if not (snapshot.active and has_subject(snapshot) and after and after.covered[row]):
        return None
    before = snapshot.unedited
    if earlier := snapshot.active[:-1]:
        seen = snapshot.model, snapshot.experiment, snapshot.conditions, snapshot.features
        before = snapshot.memo(_with_edits, *seen, earlier)
    assert before is not None and before.prediction is not None
    return Change(before.prediction, fall(before.prediction, row, after.output[[row]]).item())


def _with_edits(
    model: Model, experiment: Experiment, now: Conditions, x: Features, edits: tuple[Edit, ...]
) -> Trace:
    cuts, mutes = ([(a, b) for kind, a, b in edits if kind == action] for action in ("cut", "mute"))
    return model.run(experiment.graph.without_edges(cuts), replace(now, muted=frozenset(mutes)), x)


def _judged(snapshot: Snapshot) -> Experiment:
    return snapshot.as_trained().judged().source


def report(snapshot: Snapshot) -> Report:
    """On the network as it was trained, whatever the sliders and edits say."""
    source, model = _judged(snapshot), snapshot.model
    known = _reports.get(source, {})
    if model not in known:
        # A scene's network trained on other graphs, which only its experiment knows.
        is_scene = isinstance(source.graph, Scene) and source.model is None
        held_out = source.roles(model).held_out if is_scene else None
        found = Report(measure(model, source.graph, held_out=held_out))
        others = list(_reports.get(source, {}).items())[1 - KEPT_REPORTS :]
        known = _reports[source] = dict(others) | {model: found}
    return snapshot.memo(known[model].with_baselines, snapshot.baselines)


def can_judge(snapshot: Snapshot) -> bool:
    return snapshot.is_trained and snapshot.is_final


def is_altered(snapshot: Snapshot) -> bool:
    changes = snapshot.conditions.temperature != 1, snapshot.extra_noise, snapshot.active
    return any(changes) or snapshot.as_trained().source is not snapshot.source


def current_result(snapshot: Snapshot) -> Result:
    """The report's kind of score, at the sliders' settings and with the edits."""
    if snapshot.source.members == 1:
        trace = snapshot.judged().trace
    else:
        trace = snapshot.memo(_whole_batch, *_batch_question(snapshot))
    return report(snapshot).findings.scoring.result(trace)


def report_is_ready(snapshot: Snapshot) -> bool:
    return snapshot.model in _reports.get(_judged(snapshot), {})


def current_result_is_ready(snapshot: Snapshot) -> bool:
    is_quick = snapshot.source.members == 1 or not is_altered(snapshot)
    return is_quick or snapshot.memo.knows(_whole_batch, *_batch_question(snapshot))


def _batch_question(snapshot: Snapshot) -> tuple[Model, Experiment, Conditions, float, Pairs]:
    """The cuts are renumbered, from the member on show to the whole batch."""
    source = snapshot.source
    nodes = np.flatnonzero(source.graph.batch == snapshot.shown_settings()["member"]).tolist()
    cuts = tuple((nodes[a], nodes[b]) for a, b in snapshot.cuts)
    return snapshot.model, source, snapshot.conditions, snapshot.extra_noise, cuts


def _whole_batch(
    model: Model, source: Experiment, conditions: Conditions, noise: float, cuts: Pairs
) -> Trace:
    x = source.noisy(model.inputs(source.graph), noise)
    return model.run(source.graph.without_edges(cuts), conditions, x)
