"""A proxy on loopback that is as slow as a lecture hall's network. Benchmarks use it too."""

import contextlib
import queue
import socket
import threading
import time

PACKET = 8192


class SlowLink:
    """All connections share the bandwidth. Like a real router, it queues what it cannot carry."""

    def __init__(self, server, megabits=10, round_trip=0.04):
        self.server, self.round_trip = server, round_trip
        self.bytes_per_second = megabits * 1e6 / 8
        self.carried = {"up": 0, "down": 0}  # bytes that have entered the link
        self._free_at, self._lock, self._sockets = {"up": 0, "down": 0}, threading.Lock(), []

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = self.server.url.replace(str(self.server.port), str(self.port))
        self._sockets.append(self._listener)
        _in_background(self._accept)
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        while True:
            near = self._listener.accept()[0]
            self._sockets.append(near)
            far = socket.create_connection(("127.0.0.1", self.server.port))
            self._sockets.append(far)
            ready = time.monotonic() + self.round_trip  # TCP's handshake
            for source, sink, direction in ((near, far, "up"), (far, near, "down")):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                packets = queue.SimpleQueue()
                _in_background(self._read, source, direction, ready, packets)
                _in_background(self._write, sink, packets)

    def _read(self, source, direction, ready, packets):
        try:
            while packet := source.recv(PACKET):
                with self._lock:
                    start = max(self._free_at[direction], time.monotonic())
                    sent = self._free_at[direction] = start + len(packet) / self.bytes_per_second
                    self.carried[direction] += len(packet)
                packets.put((max(sent, ready) + self.round_trip / 2, packet))
        finally:
            packets.put(None)

    def _write(self, sink, packets):
        for due, packet in iter(packets.get, None):
            time.sleep(max(due - time.monotonic(), 0))
            sink.sendall(packet)
        sink.shutdown(socket.SHUT_WR)

    def backlog(self):
        """The seconds that the link needs for what it already holds on the way to the browser."""
        return max(self._free_at["down"] - time.monotonic(), 0)


def _in_background(work, *arguments):
    def until_closed():
        with contextlib.suppress(OSError):
            work(*arguments)

    threading.Thread(target=until_closed, daemon=True).start()
