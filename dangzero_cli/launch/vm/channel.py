"""Our end of the port to the guest. vm-images/init/protocol.h defines the messages."""

import contextlib
import re
import socket
import struct
import threading
from queue import SimpleQueue
from typing import NamedTuple

from dangzero_cli.launch.vm.images import INIT_SOURCES

_DEFINED = {
    name: int(number)
    for name, number in re.findall(r"(\w+) = (\d+),", (INIT_SOURCES / "protocol.h").read_text())
}
_KINDS = {
    name.removeprefix("MESSAGE_"): number
    for name, number in _DEFINED.items()
    if name.startswith("MESSAGE_")
}
_NAMES = {number: name for name, number in _KINDS.items()}
_HEADER = struct.Struct("<IIq")
_READ_SIZE = 1 << 20

WINDOW = _DEFINED["PROTOCOL_WINDOW"]
CHUNK = _DEFINED["PROTOCOL_CHUNK"]
TERMINAL_STREAM = _DEFINED["PROTOCOL_TERMINAL_STREAM"]


class Message(NamedTuple):
    """`kind` is the name in protocol.h, without its prefix."""

    kind: str
    number: int = 0
    data: bytes = b""


class ChannelError(Exception):
    """The guest can no longer be heard. The text completes "the guest ..."."""


class Channel:
    """Sending never blocks, and is safe in any thread and in a signal handler."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._received = bytearray()
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._sender = threading.Thread(target=self._send_queued, daemon=True)
        self._sender.start()

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, kind: str, number: int = 0, data: bytes = b"") -> None:
        self._outgoing.put(_HEADER.pack(_KINDS[kind], len(data), number) + data)

    def receive(self) -> list[Message]:
        """The messages that one read completes. Blocks until there is something to read."""
        try:
            data = self._connection.recv(_READ_SIZE)
        except ConnectionResetError:
            data = b""
        if not data:
            raise ChannelError("stopped unexpectedly")
        self._received += data
        return list(iter(self._take_message, None))

    def close(self) -> None:
        """Call once QEMU has ended, which frees a sender that is blocked."""
        self._outgoing.put(b"")
        self._sender.join()
        self._connection.close()

    def _take_message(self) -> Message | None:
        if len(self._received) < _HEADER.size:
            return None
        kind, length, number = _HEADER.unpack_from(self._received)
        if kind not in _NAMES or length > CHUNK:
            raise ChannelError("is corrupt")
        end = _HEADER.size + length
        if len(self._received) < end:
            return None
        message = Message(_NAMES[kind], number, bytes(self._received[_HEADER.size : end]))
        del self._received[:end]
        return message

    def _send_queued(self) -> None:
        # The receiving side notices that QEMU has gone, and says why.
        with contextlib.suppress(OSError):
            for packet in iter(self._outgoing.get, b""):
                self._connection.sendall(packet)
