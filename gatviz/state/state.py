"""The param model behind one visitor's page."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import param

from gatviz.analysis.measures import NODE_COLOURS
from gatviz.core.errors import InputError, Progress
from gatviz.core.scorers import SCORERS
from gatviz.core.trace import Trace
from gatviz.data.built_in import TITLES
from gatviz.data.load import built_in_name
from gatviz.data.scenes import DEFAULT_MIXING, DEFAULT_NOISE, FAMILIES, MAX_NOISE
from gatviz.state import library
from gatviz.state.experiment import Experiment
from gatviz.state.memo import Memo
from gatviz.state.runs import Run, Runs
from gatviz.state.settings import MEAN, Edit, Settings
from gatviz.state.snapshot import Snapshot

OWN, UPLOAD = "own", "upload"  # the graph given to explore(), and one dropped on the page
KINDS = [kind for kind, scorer in SCORERS.items() if scorer.vectors]
PANELS = ["", "how", "arithmetic", "matters", "whatif", "train", "lessons", "data", "share"]
SCALES = ["alpha", "fit", "relative"]  # α from 0 to 1; from 0 to the largest; α × degree
COLOURS = [*NODE_COLOURS, "readout"]
DEFAULT_HEADS, MAX_HEADS = 4, 8
# Other graphs open with the paper's eight.
OPENING_HEADS = dict.fromkeys(("communities", "plain", "karate"), DEFAULT_HEADS) | {"lookup": 1}


class Checked(param.Parameter):
    """A field whose values pass through a function, which tidies them or raises ValueError."""

    __slots__ = ("check",)

    def __init__(self, default: Any, check: Callable[[Any], Any], doc: str) -> None:
        self.check = check
        super().__init__(default, doc=doc)

    def __set__(self, owner: Any, value: Any) -> None:
        super().__set__(owner, self.check(value))


def _node(value: Any) -> int | str | None:
    if value is None or isinstance(value, str):
        return value
    if not (hasattr(value, "__index__") and value >= 0):
        raise ValueError(f"focus must be a node's position or id, or None, not {value!r}")
    return int(value)


def _edits(value: Any) -> tuple[Edit, ...]:
    edits = tuple(Edit(action, operator.index(a), operator.index(b)) for action, a, b in value)
    for edit in edits:
        if edit.action not in ("mute", "cut") or min(edit.a, edit.b) < 0:
            raise ValueError(f"An edit is mute or cut with two positions, not {tuple(edit)}")
    return edits


class State(param.Parameterized):
    """Set a field, then read `trace` or `accuracy`. A page that shows this state follows it."""

    graph: Any = param.Selector(default="communities", objects=list(TITLES))
    seed = param.Integer(0, bounds=(0, 999_999), doc="Which graph of a synthetic family")
    mixing = param.Number(DEFAULT_MIXING, bounds=(0, 1), doc="Share of edges between classes")
    member = param.Integer(0, bounds=(0, None), doc="Which graph of a batch")
    split = param.Integer(None, bounds=(0, None), doc="Which split your model was trained on")
    kind: Any = param.Selector(default="gat", objects=KINDS)
    heads = param.Integer(DEFAULT_HEADS, bounds=(1, MAX_HEADS))
    skip = param.Boolean(False, doc="Each layer adds a linear map of the node's own input")
    temperature = param.Number(1.0, bounds=(0.01, 20))
    noise = param.Number(DEFAULT_NOISE, bounds=(0, MAX_NOISE))
    layer = param.Integer(0, bounds=(0, None))
    head = param.Integer(0, bounds=(MEAN, None), doc="-1 shows the mean of the heads")
    focus: Any = Checked(None, _node, "A node's position, its id, or None")
    edits: Any = Checked((), _edits, "Muted heads and cut edges, oldest first")
    heard = param.Boolean(False, doc="Show the focused node's column instead of its row")
    near = param.Boolean(None, allow_None=True, doc="Show only its neighbourhood; None: if crowded")
    scale: Any = param.Selector(default="alpha", objects=SCALES, doc="What the colours span")
    colour: Any = param.Selector(default="class", objects=COLOURS, doc="What colours the nodes")
    readout = param.Integer(0, bounds=(0, None), doc="Which readout, if that colours the nodes")
    relation = param.Integer(None, bounds=(0, None), doc="One relation of a typed graph, or all")
    springs = param.Boolean(False, doc="Lay the graph out even if it has positions of its own")
    panel: Any = param.Selector(default="", objects=PANELS, doc="What is open beside the plots")

    def __init__(self, own: Experiment | None = None) -> None:
        super().__init__()
        self.experiments: dict[str, Experiment] = {}
        self.live: Run | None = None  # training that the visitor is stepping through
        self._live_runs: Runs | None = None
        self._memo = Memo()
        self.param.watch(self._reset_outdated, ["graph", "seed", "member", "kind", "heads", "skip"])
        if own is not None:
            self.add(OWN, own)

    @classmethod
    def showing(cls, graph: Any = None, network: Any = None, **how: Any) -> State:
        state = cls(Experiment.given(graph, network, **how))
        if not state.experiments and graph is not None:
            state.graph = built_in_name(graph)
        if network is not None:
            trace = state.snapshot(wait=False).trace  # a model that cannot run should fail now
            if any(layer.dense for layer in trace.layers):  # its weights are all near 0
                state.scale = "relative"
            if trace.readouts:
                state.colour, state.readout = "readout", len(trace.readouts) - 1
        return state

    def add(self, name: str, experiment: Experiment, switch: bool = True) -> None:
        """Offer a graph to this visitor alone."""
        self.experiments[name] = experiment
        self.param.graph.objects = [*self.experiments, *TITLES]
        if self.graph == name:
            self.param.trigger("graph")
        if switch:
            self.graph = name

    @classmethod
    def restored(cls, experiments: dict[str, Experiment], settings: dict[str, Any]) -> State:
        state = cls()
        for name, experiment in experiments.items():
            state.add(name, experiment)
        state.apply(settings)
        return state

    def copy(self) -> State:
        """The same settings and graphs, from here on independent."""
        return State.restored(self.experiments, self.settings())

    def remove(self, name: str) -> None:
        if self.experiments.pop(name, None) is not None:
            if self.graph == name:
                self.graph = next(iter(self.experiments), State.graph)
            self.param.graph.objects = [*self.experiments, *TITLES]
            self._memo = Memo()

    def apply(self, changes: Mapping[str, Any]) -> list[str]:
        """Set several fields. Each bad value is skipped; the names of those are returned."""
        refused = []
        # In the order declared, so that a new graph's defaults do not undo the other changes.
        for name in FIELDS:
            try:
                if name in changes:
                    setattr(self, name, changes[name])
            except ValueError, TypeError:
                refused.append(name)
        return refused

    def defaults(self) -> dict[str, Any]:
        """The value that each other field starts with on the present graph."""
        family = FAMILIES.get(self.graph)
        values = {name: State.param[name].default for name in FIELDS if name != "graph"}
        heads = OPENING_HEADS.get(self.graph, MAX_HEADS)
        return values | {"noise": family.noise if family else 0.0, "heads": heads}

    def _reset_outdated(self, *events: Any) -> None:
        changed = {event.name for event in events}
        outdated = {"edits", "focus"} if changed & {"graph", "seed", "member"} else set()
        own = self.experiments.get(self.graph)
        if changed == {"member"} and own and own.has_same_nodes:
            outdated -= {"focus"}
        if "graph" in changed:
            outdated |= {"member", "mixing", "heads", "noise", "layer", "head", "near", "skip"}
            outdated |= {"split", "relation", "springs"}
        if changed - {"seed", "member"}:
            self.live = None
        self.param.update({name: self.defaults()[name] for name in outdated - changed})

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    @property
    def is_loaded(self) -> bool:
        return self.graph in self.experiments or library.is_loaded(self.graph)

    def source(self, progress: Progress | None = None) -> Experiment:
        """The present graph. A dataset's first use downloads it."""
        name = self.graph
        if name in FAMILIES:
            mixing = self.mixing if FAMILIES[name].has_mixing else DEFAULT_MIXING
            return library.synthetic(name, self.seed, mixing)
        if name in self.experiments:
            return self.experiments[name].with_split(self.split)
        return library.real(name, progress)

    def runs(self) -> dict[str, Run]:
        """The training that this state depends on: "shown", then each baseline."""
        source, is_judging = self.source(), self.panel == "matters"
        runs = self._live_runs if self.live else source.runs
        if runs is None:
            return {}
        baselines = runs.baselines(with_skip=is_judging or self._has_skip)
        if source.model is not None:  # beside a user's model, only the verdict needs baselines
            return baselines if is_judging else {}
        return {"shown": self.live or runs.run(self.kind, self.heads, self._has_skip), **baselines}

    @property
    def _has_skip(self) -> bool:
        """A synthetic scene keeps its one network, so that links keep their numbers."""
        return self.skip and self.graph not in FAMILIES

    def start_live(self) -> Run:
        """Replace the shown network by an untrained one of this visitor's own."""
        source = self.source()
        if source.runs is None or source.model is not None:
            raise InputError("This graph has no network to train")
        runs = library.runs_at(self.graph, self.mixing) if source.rewired_from else source.runs
        self._live_runs = runs  # on a rewired graph, the baselines retrain too
        self.live = runs.fresh(self.kind, self.heads, self._has_skip)
        return self.live

    def snapshot(self, wait: bool = True) -> Snapshot:
        """The state as it stands. Without `wait`, networks are taken as far as they have got."""
        runs = self.runs()
        for run in runs.values():
            if wait and not run.done and (run is not self.live or run.network is None):
                run.advance(0 if run is self.live else float("inf"))
        shown = runs.pop("shown", None)
        baselines = tuple((k, run.network) for k, run in runs.items() if run.done and run.network)
        is_final = shown is None or shown.done  # read first: another thread may be training it
        network = shown.network if shown else None
        epoch = max(len(self.live.history) - 1, 0) if self.live else None
        settings = Settings(**self.settings())
        return Snapshot(settings, self.source(), network, baselines, is_final, epoch, self._memo)

    @property
    def trace(self) -> Trace:
        return self.snapshot().trace

    @property
    def accuracy(self) -> float | None:
        """The share of held-out nodes that are classified correctly."""
        score = self.snapshot().accuracy
        return score.value if score else None


FIELDS = tuple(name for name in State.param if name != "name")
