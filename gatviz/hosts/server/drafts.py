"""Reading an upload. Everything here takes and gives plain values, so any process can run it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gatviz.core.errors import EdgesMissing, InputError, one_line
from gatviz.core.graph import Graph
from gatviz.data.choices import Choices
from gatviz.data.files.columns import NoSuchColumn
from gatviz.data.files.reading import Reader
from gatviz.models.recorded import recording as recorded
from gatviz.page.column_menus import Excerpt, excerpt_of
from gatviz.state.experiment import Experiment

Files = dict[str, bytes]


@dataclass(frozen=True, eq=False)
class Draft:
    """Files and choices, and what came of reading them."""

    files: Files
    choices: Choices = field(default_factory=Choices)
    excerpts: Sequence[Excerpt] = ()
    recording: str | None = None  # the file of recorded attention
    error: InputError | None = None
    graph: Graph | None = None
    model: Any = None
    wants_edges: bool = False  # its node table came alone, perhaps for edges that are yet to come

    @property
    def node_file(self) -> str | None:
        """The file that is a node table and nothing else."""
        tables = [name for name in self.files if name != self.recording]
        if len(tables) == 1:
            return tables[0] if isinstance(self.error, EdgesMissing) else None
        held = [e.name.partition(", sheet '")[0] for e in self.excerpts if e.holds == "nodes"]
        return next((name for name in tables if one_line(name, 100) in held), None)

    @property
    def edge_file(self) -> str | None:
        return next(
            (name for name in self.files if name not in (self.recording, self.node_file)), None
        )

    @property
    def is_joined(self) -> bool:
        """Whether its files are an edge list and a node table, even if one has a fault."""
        return bool(self.edge_file and self.node_file)


def read(files: Files, choices: Choices) -> Draft:
    """A mistake in the files is returned, not raised."""
    reader = Reader(choices)
    recording = next(
        (name for name in files if recorded.is_attention_table(name, files[name])), None
    )
    try:
        model = None if recording is None else recorded.read_csv(recording, files[recording])
        others = {name: content for name, content in files.items() if name != recording}
        graph = model.graph() if model and not others else reader.files(others)
        experiment = Experiment.of(graph, model)
        if model is not None:
            model.run(experiment.graph)  # so that a recording of another graph is refused here
        result: dict[str, Any] = {"graph": graph, "model": model}
    except InputError as error:
        result = {"error": type(error)(str(error))}  # its traceback would keep the tables in memory
    excerpts = [excerpt_of(frame, choices) for frame in reader.frames]
    return Draft(files, choices, excerpts, recording, **result)


def read_drop(dropped: Files, held: Sequence[Draft]) -> Draft:
    """Read new files, together with those of the `held` drafts that they belong with."""
    for old in held:
        if dropped.keys() <= old.files.keys():  # mended files replace their namesakes
            draft = read(old.files | dropped, old.choices)
            return read(draft.files, Choices()) if isinstance(draft.error, NoSuchColumn) else draft
    if len(dropped) > 1 or not held:
        return read(dropped, Choices())
    last = held[0]
    if last.node_file and (last.error or last.wants_edges):
        draft = read(dropped | {last.node_file: last.files[last.node_file]}, Choices())
        if draft.is_joined and draft.node_file == last.node_file:
            return draft
    alone = read(dropped, Choices())
    base = next((old for old in held if old.edge_file and (old.excerpts or not old.error)), None)
    if alone.error and alone.excerpts and base:
        kept = {name: content for name, content in base.files.items() if name != base.node_file}
        was = base.choices
        of_edges = Choices(was.directed, was.ends, header=was.header and (was.headers[0], None))
        draft = read(kept | dropped, of_edges)
        if draft.node_file in dropped and (alone.node_file or not draft.error):
            return replace(draft, wants_edges=base.node_file is not None)
    return alone
