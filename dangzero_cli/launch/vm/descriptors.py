"""Giving the program descriptors that behave like ours."""

import fcntl
import functools
import os
import re
import stat
from pathlib import Path

from dangzero_cli.launch.vm.channel import TERMINAL_STREAM
from dangzero_cli.launch.vm.job import Job
from dangzero_cli.launch.vm.settings import GUESTS_OWN
from dangzero_cli.launch.vm.streams import Streams, read_when_ready
from dangzero_cli.launch.vm.terminal import Terminal

STDIN, STDOUT, STDERR = range(3)


def connect(job: Job, streams: Streams, may_take_terminal: bool) -> Terminal | None:
    """Describe each descriptor to the guest, and start to relay it."""
    descriptors = dict(enumerate(job.stdio)) | {fd: fd for fd in _named_descriptors(job)}
    ours = {number: fd for number, fd in descriptors.items() if fd is not None and _is_open(fd)}
    on_terminal = _on_terminal(ours)
    terminal = _connect_terminal(ours, on_terminal, streams, may_take_terminal)
    for number, fd in descriptors.items():
        if number in on_terminal:
            streams.channel.send("FD_TERMINAL", number)
        elif fd is None or (number in ours and os.path.samestat(os.fstat(fd), os.stat(os.devnull))):
            streams.channel.send("FD_NULL", number)
        elif number in ours:
            _connect_other(number, ours, streams)
    return terminal


def _named_descriptors(job: Job) -> set[int]:
    """Those that the shell made for `<(command)`. Reading any other could rob its owner."""
    named = re.findall(r"/(?:dev|proc/self)/fd/(\d{1,3})\b", " ".join(job.command))
    candidates = {fd for fd in map(int, named) if STDERR < fd < TERMINAL_STREAM}
    return {fd for fd in candidates if _is_open(fd) and os.get_inheritable(fd)}


def _is_open(fd: int) -> bool:
    # With stdin closed, a file of our own takes its number; ours are never inheritable.
    return os.path.lexists(f"/proc/self/fd/{fd}") and (fd > STDERR or os.get_inheritable(fd))


def _on_terminal(ours: dict[int, int]) -> list[int]:
    terminals = [number for number, fd in ours.items() if os.isatty(fd)]
    return [
        number for number in terminals if os.path.sameopenfile(ours[number], ours[terminals[0]])
    ]


def _connect_terminal(
    ours: dict[int, int], numbers: list[int], streams: Streams, may_take: bool
) -> Terminal | None:
    if not numbers:
        return None
    in_pipeline = STDOUT in ours and stat.S_ISFIFO(os.fstat(ours[STDOUT]).st_mode)
    terminal = Terminal(ours[numbers[0]], may_take and STDIN in numbers and not in_pipeline)
    streams.channel.send(*terminal.describe())
    streams.channel.send(*terminal.window())
    streams.add_sink(TERMINAL_STREAM, ours[numbers[-1]])
    if STDIN in numbers:
        terminal.take()
        streams.add_source(TERMINAL_STREAM, terminal.read).start()
    return terminal


def _connect_other(number: int, ours: dict[int, int], streams: Streams) -> None:
    fd = ours[number]
    read_only = fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
    if number == STDIN and (path := _path_in_guest(fd)):
        streams.channel.send("INPUT_FILE", os.lseek(fd, 0, os.SEEK_CUR), bytes(path))
    elif number == STDIN or (number > STDERR and read_only):
        streams.channel.send("FD_INPUT", number)
        streams.add_source(number, functools.partial(read_when_ready, fd)).start()
    elif number == STDERR and STDOUT in ours and os.path.sameopenfile(fd, ours[STDOUT]):
        streams.channel.send("FD_STDOUT", number)  # one pipe keeps the order of their lines
    else:
        streams.channel.send("FD_OUTPUT", number)
        streams.add_sink(number, fd)


def _path_in_guest(fd: int) -> Path | None:
    """The guest opens a regular file itself, so that the program can seek in it and map it."""
    path = Path(f"/proc/self/fd/{fd}").readlink()
    if not os.path.isfile(path) or any(map(path.is_relative_to, GUESTS_OWN)):
        return None
    return (
        path if os.access(path, os.R_OK) and os.path.samestat(path.stat(), os.fstat(fd)) else None
    )
