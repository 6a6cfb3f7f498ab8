"""The user's terminal, which the guest's pseudo-terminal stands in for.

If the program has the terminal to itself, ours is raw, and the guest's does the editing and
makes the signals. In a pipeline others use it too, so it stays as it is and we relay lines.
"""

import contextlib
import fcntl
import os
import select
import termios
import time
import tty
from collections.abc import Iterator

from dangzero_cli.launch.vm.channel import CHUNK, Message
from dangzero_cli.launch.vm.streams import STOP_CHECK_MILLISECONDS, is_ready, read_when_ready

KERNEL_TERMIOS_BYTES = 36
WINSIZE_BYTES = 8


class Terminal:
    """One of our descriptors that is a terminal."""

    def __init__(self, fd: int, exclusive: bool) -> None:
        self._fd = fd
        self._modes = termios.tcgetattr(fd)
        self._typed_ahead = b""
        self._is_raw = False
        self.exclusive = exclusive and self._in_foreground()

    def describe(self) -> Message:
        """The message that makes its like in the guest."""
        modes = fcntl.ioctl(self._fd, termios.TCGETS, bytes(KERNEL_TERMIOS_BYTES))
        return Message("TERMINAL", int(not self.exclusive), modes)

    def window(self) -> Message:
        """The message that gives the guest's its size."""
        size = fcntl.ioctl(self._fd, termios.TIOCGWINSZ, bytes(WINSIZE_BYTES))
        return Message("WINDOW", data=size)

    def take(self) -> None:
        """Make it raw, if the program has it to itself."""
        if self.exclusive and self._in_foreground():
            # Going raw would turn an end-of-file that was typed ahead into a NUL.
            while len(self._typed_ahead) < CHUNK and is_ready(self._fd, select.POLLIN, 0):
                self._typed_ahead += self._with_end_of_file(os.read(self._fd, CHUNK))
            self._make_raw()

    def resume(self) -> None:
        """Make it raw again after `release`."""
        if self.exclusive and self._in_foreground():
            self._make_raw()

    def release(self) -> None:
        """Put its modes back."""
        if self._is_raw:
            self._is_raw = False
            with contextlib.suppress(termios.error):  # it may have hung up
                termios.tcsetattr(self._fd, termios.TCSANOW, self._modes)

    @contextlib.contextmanager
    def translating_newlines(self) -> Iterator[None]:
        """Let us print our own lines while it is raw."""
        self._set_output_modes(self._modes[tty.OFLAG])
        try:
            yield
        finally:
            self._set_output_modes(self._modes[tty.OFLAG] & ~termios.OPOST)

    def read(self, size: int) -> bytes | None:
        """A Reader of what the user types."""
        if self._typed_ahead:
            ahead, self._typed_ahead = self._typed_ahead[:size], self._typed_ahead[size:]
            return ahead
        if not is_ready(self._fd, select.POLLIN, STOP_CHECK_MILLISECONDS):
            return None
        # Reading from the background would stop us, though the program may want no input.
        if not self._in_foreground():
            time.sleep(STOP_CHECK_MILLISECONDS / 1000)
            return None
        data = read_when_ready(self._fd, size)
        if data is None or self._is_raw or is_ready(self._fd, select.POLLHUP, 0):
            return data
        return self._with_end_of_file(data)

    def _with_end_of_file(self, line: bytes) -> bytes:
        """An edited line that has no newline was ended by the end-of-file key."""
        if line.endswith(b"\n") or not self._modes[tty.LFLAG] & termios.ICANON:
            return line
        key: bytes = self._modes[tty.CC][termios.VEOF]
        return line + key

    def _make_raw(self) -> None:
        with contextlib.suppress(termios.error):
            tty.setraw(self._fd, termios.TCSANOW)
            self._is_raw = True

    def _set_output_modes(self, flags: int) -> None:
        if self._is_raw:
            with contextlib.suppress(termios.error):
                modes = termios.tcgetattr(self._fd)
                modes[tty.OFLAG] = flags
                termios.tcsetattr(self._fd, termios.TCSANOW, modes)

    def _in_foreground(self) -> bool:
        try:
            return os.tcgetpgrp(self._fd) == os.getpgrp()
        except OSError:
            return True  # not our controlling terminal, so job control does not apply
