"""Files that arrive in pieces and stay in memory. A file's name is never used as a path."""

import base64
import weakref
from collections.abc import Callable
from typing import Any

from gatviz.core.errors import EdgesMissing, InputError
from gatviz.data import limits
from gatviz.data.files import read_upload
from gatviz.hosts.server import workers
from gatviz.hosts.server.jobs import Jobs
from gatviz.models.recorded import recording as recorded
from gatviz.state.experiment import Experiment
from gatviz.state.state import UPLOAD, State

MAX_FILES = 3  # edges, nodes and recorded attention
MAX_BYTES_ARRIVING = 4 * limits.MAX_BYTES  # from all visitors together

_arriving: "weakref.WeakSet[Upload]" = weakref.WeakSet()


class Upload:
    def __init__(self, announced: list[tuple[str, int]]) -> None:
        if not 1 <= len(announced) <= MAX_FILES:
            raise InputError(
                f"Choose one to {MAX_FILES} files: edges, nodes and recorded attention"
            )
        self.files = {str(name): bytearray() for name, _ in announced}
        if len(self.files) < len(announced):
            raise InputError("Two of these files have the same name")
        for name, size in announced:
            limits.check(name, size, limits.MAX_BYTES, "bytes")
        _arriving.add(self)

    def add(self, name: str, piece: str) -> None:
        """The announced size only allows an early refusal. What arrives is what counts."""
        self.files[name] += base64.b64decode(piece)
        limits.check(name, len(self.files[name]), limits.MAX_BYTES, "bytes")
        held = sum(len(file) for upload in _arriving for file in upload.files.values())
        if held > MAX_BYTES_ARRIVING:
            raise InputError("The server is busy with other uploads. Try again in a minute")

    def read(self, directed: bool | None) -> Experiment:
        files = {name: bytes(self.files.pop(name)) for name in list(self.files)}
        model: Any = None
        for name in list(files):
            if model is None and recorded.is_attention_table(name, files[name]):
                model = recorded.read_csv(name, files.pop(name))
        experiment = Experiment.of(read_upload(files, directed) if files else model.graph(), model)
        if model is not None:
            model.run(experiment.graph)  # so that a recording of another graph is refused here
        experiment.member(0).arrangement()  # laid out now, on this thread
        return experiment


class Uploads:
    """One visitor's uploads, from the first piece to the graph on show."""

    def __init__(self, state: State, jobs: Jobs, notify: Callable[[str], None]) -> None:
        self.state, self.jobs, self.notify = state, jobs, notify
        self._arriving: Upload | None = None
        self._unread: tuple[Upload, bool | None] | None = None  # and whether it is directed
        self._news: dict[str, Any] = {}

    def receive(self, step: dict[str, Any]) -> None:
        """First the files' names, then each piece, and last whether the edges are directed."""
        # Until this step succeeds there is no upload, so a failure frees its memory.
        upload, self._arriving = self._arriving, None
        if "files" in step:
            self._arriving = Upload(step["files"])
        elif upload and "piece" in step:
            upload.add(step["name"], step["piece"])
            self._arriving = upload
        elif upload:
            self._unread = upload, step["directed"]
            self.jobs.start_slow("upload", "Reading your files…", lambda _: self._open())

    def news(self) -> dict[str, Any]:
        """What the next message tells uploads.js."""
        news, self._news = self._news, {}
        return news | {
            "uploading": self._arriving is not None,
            "reading": "upload" in self.jobs.progress,
        }

    def close(self) -> None:
        self._arriving = self._unread = None

    async def _open(self) -> None:
        """Read the newest upload. The result of one that was overtaken is ignored."""
        while self._unread:
            (upload, directed), self._unread, chosen = self._unread, None, self.state.graph
            try:
                experiment = await workers.run(workers.FILES, upload.read, directed)
            except InputError as error:
                if not self._unread:
                    self._news["wantsEdges"] = isinstance(error, EdgesMissing)
                    raise
        self._news["opened"], stays = True, self.state.graph not in (chosen, UPLOAD)
        if stays:
            self.notify("Your upload is ready, in the list of graphs.")
        self.state.add(UPLOAD, experiment, switch=not stays)
