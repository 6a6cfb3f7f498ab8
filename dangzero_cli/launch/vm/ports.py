"""Published ports: each connection on the host becomes a stream to the guest's loopback."""

import contextlib
import functools
import itertools
import os
import socket
import struct
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch.vm.channel import TERMINAL_STREAM
from dangzero_cli.launch.vm.settings import Publication
from dangzero_cli.launch.vm.streams import Streams, read_when_ready

LOOPBACK = "127.0.0.1"
RETRY_SECONDS = 0.1

_stream_numbers = itertools.count(TERMINAL_STREAM + 1)


class Listener:
    """A published port. Clients can connect at once, and wait until it is served."""

    def __init__(self, server: socket.socket, guest_port: int) -> None:
        self._server = server
        self._guest_port = guest_port

    def serve(self, streams: Streams) -> None:
        """Relay connections from now on, in threads."""
        threading.Thread(target=self._accept_all, args=[streams], daemon=True).start()

    def _accept_all(self, streams: Streams) -> None:
        while self._server.fileno() >= 0:
            try:
                client, _ = self._server.accept()
            except OSError:
                time.sleep(RETRY_SECONDS)  # out of descriptors, or about to be closed
                continue
            threading.Thread(target=self._relay, args=[streams, client], daemon=True).start()

    def _relay(self, streams: Streams, client: socket.socket) -> None:
        number = next(_stream_numbers)
        with client:
            if client.family != socket.AF_UNIX:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reader = streams.add_source(number, functools.partial(read_when_ready, client.fileno()))
            writer = streams.add_sink(number, client.fileno())
            streams.channel.send("CONNECT", number, struct.pack("<H", self._guest_port))
            reader.start()
            writer.join()
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_WR)
            reader.join()
        streams.remove(number)


@contextlib.contextmanager
def listen(port: Publication) -> Iterator[Listener]:
    """Hold the host's port for as long as the block lasts."""
    try:
        server = socket.create_server((LOOPBACK, port.host), backlog=socket.SOMAXCONN)
    except OSError as error:
        raise DangzeroError(
            f"cannot publish port {port.host}: {error.strerror}",
            f"Choose another port for the host's side: --publish HOST_PORT:{port.guest}",
        ) from None
    yield from _held(server, port.guest)


@contextlib.contextmanager
def listen_privately(path: Path, guest_port: int) -> Iterator[Listener]:
    """The same for a socket file: unlike a port, its directory can keep other users out."""
    yield from _held(socket.create_server(os.fspath(path), family=socket.AF_UNIX), guest_port)


def _held(server: socket.socket, guest_port: int) -> Iterator[Listener]:
    with server:
        try:
            yield Listener(server, guest_port)
        finally:
            server.shutdown(socket.SHUT_RDWR)  # wakes the thread that accepts
