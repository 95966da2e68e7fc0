"""The param model behind one visitor's page."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import param

from gatviz.analysis.measures import Accuracy
from gatviz.core.errors import InputError
from gatviz.core.scorers import SCORERS
from gatviz.core.trace import Trace
from gatviz.data.built_in import TITLES
from gatviz.data.load import built_in_name
from gatviz.data.scenes import DEFAULT_MIXING, DEFAULT_NOISE, FAMILIES, MAX_NOISE
from gatviz.state import library
from gatviz.state.runs import Run
from gatviz.state.stage import Memo
from gatviz.state.subject import Subject
from gatviz.state.view import MEAN, View

OWN, UPLOAD = "own", "upload"  # the graph given to explore(), and one dropped on the page
KINDS = [kind for kind, scorer in SCORERS.items() if scorer.vectors]
PANELS = ["", "how", "arithmetic", "matters", "whatif", "train", "lessons", "data", "share"]
DEFAULT_HEADS, MAX_HEADS = 4, 8
# Other graphs open with the paper's eight.
OPENING_HEADS = dict.fromkeys(("communities", "plain", "karate"), DEFAULT_HEADS) | {"lookup": 1}


class Node(param.Parameter):
    """A node's position, its id, or None."""

    def _validate_value(self, value: Any, allow_None: bool) -> None:
        if not (
            value is None or isinstance(value, str) or (hasattr(value, "__index__") and value >= 0)
        ):
            raise ValueError(f"focus must be a node's position or id, or None, not {value!r}")


class Edits(param.Parameter):
    """A tuple of ("mute", layer, head) and ("cut", node, node)."""

    def _validate_value(self, value: Any, allow_None: bool) -> None:
        for action, a, b in value:
            if action not in ("mute", "cut") or min(operator.index(a), operator.index(b)) < 0:
                raise ValueError(f"An edit is mute or cut with two positions, not {(action, a, b)}")


class State(param.Parameterized):
    """Set a field, then read `trace` or `accuracy`. A page that shows this state follows it."""

    graph: Any = param.Selector(default="communities", objects=list(TITLES))
    seed = param.Integer(0, bounds=(0, 999_999), doc="Which graph of a synthetic family")
    mixing = param.Number(DEFAULT_MIXING, bounds=(0, 1), doc="Share of edges between classes")
    member = param.Integer(0, bounds=(0, None), doc="Which graph of a batch")
    kind: Any = param.Selector(default="gat", objects=KINDS)
    heads = param.Integer(DEFAULT_HEADS, bounds=(1, MAX_HEADS))
    temperature = param.Number(1.0, bounds=(0.01, 20))
    noise = param.Number(DEFAULT_NOISE, bounds=(0, MAX_NOISE))
    layer = param.Integer(0, bounds=(0, None))
    head = param.Integer(0, bounds=(MEAN, None), doc="-1 shows the mean of the heads")
    focus = Node(None)
    edits = Edits((), doc="Muted heads and cut edges, oldest first")
    panel: Any = param.Selector(default="", objects=PANELS, doc="What is open beside the plots")

    def __init__(self, own: Subject | None = None) -> None:
        super().__init__()
        self.subjects: dict[str, Subject] = {}
        self.live: Run | None = None  # training that the visitor is stepping through
        self._live_baselines: dict[str, Run] = {}
        self._memo: Memo = {}
        self.param.watch(
            self._reset_outdated, ["graph", "seed", "mixing", "member", "kind", "heads"]
        )
        if own is not None:
            self.add(OWN, own)

    @classmethod
    def showing(cls, graph: Any = None, network: Any = None, call: Any = None) -> "State":
        state = cls(Subject.given(graph, network, call))
        if not state.subjects and graph is not None:
            state.graph = built_in_name(graph)
        if network is not None:
            state.view(wait=False).trace  # noqa: B018 - a model that cannot run should fail now
        return state

    def add(self, name: str, subject: Subject, switch: bool = True) -> None:
        """Offer a graph to this visitor alone."""
        self.subjects[name] = subject
        self.param.graph.objects = [*self.subjects, *TITLES]
        if self.graph == name:
            self.param.trigger("graph")
        if switch:
            self.graph = name

    def copy(self) -> "State":
        """The same settings and graphs, from here on independent."""
        twin = State()
        for name, subject in self.subjects.items():
            twin.add(name, subject)
        twin.apply(self.settings())
        return twin

    def remove(self, name: str) -> None:
        if self.subjects.pop(name, None) is not None:
            if self.graph == name:
                self.graph = next(iter(self.subjects), State.graph)
            self.param.graph.objects = [*self.subjects, *TITLES]
            self._memo = {}

    def apply(self, changes: Mapping[str, Any]) -> list[str]:
        """Set several fields. Each bad value is skipped; the names of those are returned."""
        refused = []
        # In the order declared, so that a new graph's defaults do not undo the other changes.
        for name in FIELDS:
            try:
                if name in changes:
                    setattr(self, name, changes[name])
            except (ValueError, TypeError):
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
        outdated = {"edits"}
        if changed & {"graph", "seed", "member"}:
            outdated |= {"focus"}
        if "graph" in changed:
            outdated |= {"member", "mixing", "heads", "noise", "layer", "head"}
        if changed - {"seed", "member"}:
            self.live = None
        self.param.update({name: self.defaults()[name] for name in outdated - changed})

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    @property
    def is_loaded(self) -> bool:
        return self.graph in self.subjects or library.is_loaded(self.graph)

    def source(self, progress: Callable[[str], None] | None = None) -> Subject:
        """The present graph. A dataset's first use downloads it."""
        name = self.graph
        if name in FAMILIES:
            mixing = self.mixing if FAMILIES[name].has_mixing else DEFAULT_MIXING
            return library.synthetic(name, self.seed, mixing)
        return self.subjects.get(name) or library.real(name, progress)

    def runs(self) -> dict[str, Run]:
        """The training that this state depends on: "shown", then each baseline."""
        source = self.source()
        if source.trainer is None:
            return {}
        if source.model is not None:
            return source.trainer.baselines()
        if self.live:
            return {"shown": self.live, **self._live_baselines}
        return {"shown": source.trainer.run(self.kind, self.heads), **source.trainer.baselines()}

    def start_live(self) -> Run:
        """Replace the shown network by an untrained one of this visitor's own."""
        source = self.source()
        if source.trainer is None or source.model is not None:
            raise InputError("This graph has no network to train")
        rewired = self.graph in FAMILIES and self.mixing != DEFAULT_MIXING
        trainer = library.trainer_at(self.graph, self.mixing) if rewired else source.trainer
        self._live_baselines = trainer.baselines()  # on a rewired graph, they retrain too
        self.live = trainer.fresh_run(self.kind, self.heads)
        return self.live

    def view(self, wait: bool = True) -> View:
        """The state as it stands. Without `wait`, networks are taken as far as they have got."""
        runs = self.runs()
        for run in runs.values():
            if wait and not run.done and (run is not self.live or run.network is None):
                run.advance(0 if run is self.live else float("inf"))
        shown = runs.pop("shown", None)
        baselines = tuple(run.network for run in runs.values() if run.done and run.network)
        network = shown.network if shown else None
        epoch = max(len(self.live.history) - 1, 0) if self.live else None
        return View(self.settings(), self.source(), network, baselines, self._memo, epoch)

    @property
    def trace(self) -> Trace:
        return self.view().trace

    @property
    def accuracy(self) -> float | None:
        """The share of held-out nodes that are classified correctly."""
        score: Accuracy | None = self.view().accuracy
        return score.value if score else None


FIELDS = tuple(name for name in State.param if name != "name")
