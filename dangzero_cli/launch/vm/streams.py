"""Relaying bytes between our descriptors and the guest's.

Our standard descriptors are shared with other processes, so they must stay blocking: each
direction of a stream has a thread.
"""

import contextlib
import os
import select
import struct
import threading
from collections.abc import Callable
from queue import SimpleQueue

from dangzero_cli import console
from dangzero_cli.launch.vm.channel import CHUNK, WINDOW, Channel, Message

KINDS = ("DATA", "END", "CREDIT", "BROKEN")
STOP_CHECK_MILLISECONDS = 200
_CREDIT = struct.Struct("<I")

# Gives at most so many bytes: none at the end, and None if there are none yet.
Reader = Callable[[int], bytes | None]


def read_when_ready(fd: int, size: int) -> bytes | None:
    """A Reader for a descriptor. It waits only briefly, so that its thread can be stopped."""
    if not is_ready(fd, select.POLLIN, STOP_CHECK_MILLISECONDS):
        return None
    try:
        return os.read(fd, size)
    except BlockingIOError:
        return None
    except OSError:
        return b""


def is_ready(fd: int, event: int, milliseconds: int | None) -> bool:
    """Wait until the descriptor can be read or written."""
    poller = select.poll()
    poller.register(fd, event)
    return bool(poller.poll(milliseconds))


class Source:
    """Sends the guest what a Reader gives, no faster than the guest takes it."""

    def __init__(self, channel: Channel, number: int, read: Reader) -> None:
        self._channel = channel
        self._number = number
        self._read = read
        self._credit = WINDOW
        self._stopped = False
        self._changed = threading.Condition()

    def receive(self, message: Message) -> None:
        """Take a CREDIT or BROKEN message."""
        with self._changed:
            if message.kind == "CREDIT":
                self._credit += _CREDIT.unpack(message.data)[0]
            else:
                self._stopped = True
            self._changed.notify()

    def run(self) -> None:
        while size := self._wait_for_room():
            data = self._read(size)
            if data == b"":
                self._channel.send("END", self._number)
                return
            if data:
                with self._changed:
                    self._credit -= len(data)
                self._channel.send("DATA", self._number, data)

    def _wait_for_room(self) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._credit > 0 or self._stopped)
            return 0 if self._stopped else min(self._credit, CHUNK)


class Sink:
    """Writes what the guest sends to a descriptor."""

    def __init__(self, channel: Channel, number: int, fd: int) -> None:
        self._channel = channel
        self._number = number
        self._fd = fd
        self._queue: SimpleQueue[bytes] = SimpleQueue()

    def receive(self, message: Message) -> None:
        """Take a DATA or END message."""
        self._queue.put(message.data)

    def run(self) -> None:
        try:
            for data in iter(self._queue.get, b""):
                self._write(memoryview(data))
                self._channel.send("CREDIT", self._number, _CREDIT.pack(len(data)))
        except OSError as error:
            self._channel.send("BROKEN", self._number)
            if not isinstance(error, ConnectionError):
                console.warning(f"cannot write the program's output: {error.strerror}")

    def _write(self, data: memoryview) -> None:
        while data:
            is_ready(self._fd, select.POLLOUT, None)
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self._fd, data) :]


class Streams:
    """All of a guest's streams, by number."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self._sources: dict[int, Source] = {}
        self._sinks: dict[int, Sink] = {}
        self._writers: dict[int, threading.Thread] = {}

    def add_source(self, number: int, read: Reader) -> threading.Thread:
        """Returns the thread that serves it, not yet started."""
        self._sources[number] = Source(self.channel, number, read)
        return threading.Thread(target=self._sources[number].run, daemon=True)

    def add_sink(self, number: int, fd: int) -> threading.Thread:
        """Returns the thread that serves it, which is running."""
        self._sinks[number] = Sink(self.channel, number, fd)
        writer = threading.Thread(target=self._sinks[number].run, daemon=True)
        writer.start()
        self._writers[number] = writer
        return writer

    def remove(self, number: int) -> None:
        """Forget a stream whose threads have ended."""
        del self._sources[number], self._sinks[number], self._writers[number]

    def receive(self, message: Message) -> None:
        """Take a message of one of the KINDS."""
        ends = self._sinks if message.kind in ("DATA", "END") else self._sources
        if end := ends.get(message.number):
            end.receive(message)

    def end(self) -> dict[int, threading.Thread]:
        """Stop reading, and return the threads that may still have something to write."""
        for number, source in self._sources.copy().items():
            source.receive(Message("BROKEN", number))
        for number, sink in self._sinks.copy().items():
            sink.receive(Message("END", number))
        return self._writers.copy()
