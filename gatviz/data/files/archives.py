"""Unpacking zip and gzip in memory, within the limits."""

import gzip
import zipfile
from io import BytesIO

from gatviz.core.errors import InputError, parsing
from gatviz.data import limits

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
MAX_MEMBERS = 10_000


def gunzip(name: str, content: bytes) -> bytes:
    """`content`, unpacked if it is gzip."""
    if not content.startswith(GZIP):
        return content
    with parsing(name, "gzip"), gzip.GzipFile(fileobj=BytesIO(content)) as stream:
        size = stream.seek(limits.MAX_UNPACKED_BYTES + 1)  # finds the size without the memory
        limits.check(name, size, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
        stream.seek(0)
        return stream.read()


def members(name: str, content: bytes) -> list[str]:
    """The file names in a zip archive."""
    limits.check(name, content.count(b"PK\x01\x02"), MAX_MEMBERS, "parts")
    with parsing(name, "xlsx or npz"), zipfile.ZipFile(BytesIO(content)) as archive:
        return archive.namelist()


def unzip(name: str, content: bytes, most: int) -> dict[str, bytes]:
    """Each member of a zip archive, if they come to `most` bytes or fewer."""
    limits.check(name, len(members(name, content)), MAX_MEMBERS, "parts")
    with parsing(name, "xlsx or npz"), zipfile.ZipFile(BytesIO(content)) as archive:
        parts = archive.infolist()
        limits.check(name, sum(part.file_size for part in parts), most, "bytes when unpacked")
        unpacked = {}
        for part in parts:
            # zipfile bounds what it unpacks only for these methods, and only in a sized read.
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{name} uses an unusual kind of compression; save it again")
            with archive.open(part) as stream:
                unpacked[part.filename] = stream.read(part.file_size)
        return unpacked
