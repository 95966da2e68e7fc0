"""Files that arrive in pieces and stay in memory. A file's name is never used as a path."""

import base64
import weakref
from typing import Any

from gatviz.core.errors import InputError
from gatviz.data import limits
from gatviz.data.files import read_upload
from gatviz.models.recorded import recording as recorded
from gatviz.state.subject import Subject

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

    def read(self, directed: bool | None) -> Subject:
        files = {name: bytes(self.files.pop(name)) for name in list(self.files)}
        model: Any = None
        for name in list(files):
            if model is None and recorded.is_attention_table(name, files[name]):
                model = recorded.read_csv(name, files.pop(name))
        subject = Subject.of(read_upload(files, directed) if files else model.graph(), model)
        if model is not None:
            model.run(subject.graph)  # so that a recording of another graph is refused here
        subject.member(0).rank  # noqa: B018 - lays it out now, on this thread
        return subject
