"""A visitor's state in a form that another process can take up, to write its offline file."""

from typing import Any, NamedTuple

from gatviz.core.network import Network
from gatviz.hosts.offline.export import offline_page
from gatviz.hosts.server.worker import Reporter
from gatviz.lessons.cards import Place
from gatviz.models.recorded.recording import Recorded
from gatviz.page.shell import Appearance
from gatviz.state.experiment import Experiment
from gatviz.state.runs import Checkpoint
from gatviz.state.state import OWN, State


def can_travel(experiment: Experiment) -> bool:
    """A user's torch model may not pickle, or may be defined where no other process can find it."""
    return experiment.model is None or isinstance(experiment.model, Network | Recorded)


class PortableState(NamedTuple):
    settings: dict[str, Any]
    experiments: dict[str, Experiment]
    finished: dict[tuple[str, int, bool], Checkpoint]  # so that these are not trained again

    @classmethod
    def of(cls, state: State) -> PortableState:
        runs = state.source().runs
        # A lesson is about the graph that the server was given, whichever one is on show.
        needed = {k: v for k, v in state.experiments.items() if k in (state.graph, OWN)}
        return cls(state.settings(), needed, runs.finished() if runs else {})

    def offline_page(
        self, appearance: Appearance, place: Place | None, progress: Reporter
    ) -> bytes:
        state = State.restored(self.experiments, self.settings)
        if runs := state.source().runs:
            for key, checkpoint in self.finished.items():
                runs.run(*key).take(checkpoint)
        return offline_page(state, appearance, place, progress=progress)
