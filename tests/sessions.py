"""A session with no server and no browser."""

import asyncio
import base64
import gzip
import json

import numpy as np
import psutil

from gatviz.hosts.server.requests import receive
from gatviz.hosts.server.session import Session
from gatviz.state.state import State


def unpacked(packed):
    """A message, with each array as its bytes."""
    start = 4 + int.from_bytes(packed[:4], "little")

    def with_bytes(value):
        if "$array" not in value:
            return value
        kind, offset, size = value["$array"]
        return packed[start + offset :][: size * np.dtype(kind).itemsize]

    return json.loads(packed[4:start], object_hook=with_bytes)


async def until(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Client:
    def __init__(self, state=None):
        self.session, self.messages = Session(state or State(), {}, linkable=True), []
        self.session.send = self.keep

    def keep(self, packed):
        self.messages.append(unpacked(packed))

    async def ask(self, *actions, until=lambda m: not m["status"] and not m["unfinished"]):
        self.messages.clear()
        receive(self.session, {"id": 1, "actions": actions})
        async with asyncio.timeout(60):
            while not (
                self.messages and "answered" in self.messages[-1] and until(self.messages[-1])
            ):
                await asyncio.sleep(0.005)
        return {name: part for message in self.messages for name, part in message.items()}

    async def download(self, what, request="download"):
        """The file's name and content."""
        end = (await self.ask((request, what)))["download"]
        pieces = [gzip.decompress(m["piece"]["gzipped"]) for m in self.messages if "piece" in m]
        assert len(pieces) == end["pieces"]
        return end["name"], b"".join([*pieces, end["content"]])


def upload(name, content, size=None):
    return (
        ("upload", {"files": [[name, size or len(content)]]}),
        ("upload", {"name": name, "piece": base64.b64encode(content).decode()}),
        ("upload", {"done": True}),
    )
