"""A visitor with no browser: it speaks Bokeh's protocol to a server on loopback."""

import itertools
import json
import re
import time

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect


class Visitor:
    controls = None

    async def arrive(self, url, query="", **headers):
        """Returns when the first frame has come. `headers` go with the socket's request."""
        self._ids = map(str, itertools.count())
        page = await AsyncHTTPClient(max_clients=500).fetch(f"{url}?{query}", request_timeout=60)
        token = re.search(r'"token":"([^"]+)"', page.body.decode())[1]
        request = HTTPRequest(f"{url.replace('http', 'ws', 1).rstrip('/')}/ws", request_timeout=60)
        request.headers.update(headers)
        self.socket = await websocket_connect(request, subprotocols=["bokeh", token])
        self.socket.protocol.set_nodelay(True)  # as browsers do
        await self._read()  # the server says that it is ready
        self._write("PULL-DOC-REQ", {})
        while "doc" not in (content := (await self._read())[0]):
            pass
        self.model = {"id": content["doc"]["roots"][0]["id"]}
        self._event("document_ready", {})
        await self.ask("hello", None)
        return self

    async def ask(self, action, argument):
        """Returns the seconds until the answer, and leaves the answer in `self.last`."""
        started, request = time.perf_counter(), next(self._ids)
        data = json.dumps({"id": request, "actions": [[action, argument]]})
        self._event("data_event", {"model": self.model, "data": data})
        while request not in (await self.next_message()).get("answered", ()):
            pass
        return time.perf_counter() - started

    async def next_message(self):
        while not (buffers := (await self._read())[1]):
            pass
        self.last = json.loads(buffers[0][4 : 4 + int.from_bytes(buffers[0][:4], "little")])
        self.controls = self.last.get("controls", self.controls)  # sent only when they change
        self.last_bytes = len(buffers[0])
        if self.last.get("unasked"):
            self._event("data_event", {"model": self.model, "data": '{"room": true}'})
        return self.last

    async def settled(self):
        """Returns when every readout is there."""
        while self.last.get("status", True) or self.last.get("unfinished", True):
            await self.next_message()
        return self

    def leave(self):
        self.socket.close()

    def _event(self, name, values):
        event = {
            "type": "event",
            "name": name,
            "values": {"type": "map", "entries": list(values.items())},
        }
        self._write(
            "PATCH-DOC",
            {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]},
        )

    def _write(self, kind, content):
        for part in ({"msgid": next(self._ids), "msgtype": kind}, {}, content):
            self.socket.write_message(json.dumps(part))

    async def _read(self):
        header, _, content = [json.loads(await self.socket.read_message()) for _ in range(3)]
        parts = [await self.socket.read_message() for _ in range(2 * header.get("num_buffers", 0))]
        return content, parts[1::2]
