"""Where a log goes: a descriptor, a socket, a file, or a file for each process."""

import contextlib
import os
import re

from dangzero_cli import console
from dangzero_cli.fronts.valgrind.command_line import BadOptionError
from dangzero_cli.fronts.valgrind.settings import Target

_SPECIFIER = re.compile(r"%(q\{[^}]*\}|.?)", re.DOTALL)
_DEFAULT_PORT = "1500"
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_APPEND


class Destination:
    """Raises BadOptionError at once if it cannot be written to."""

    def __init__(self, option: str, target: Target) -> None:
        self._option = f"--{option}-{target.form}={target.name}"
        self._name = target.name
        self._files: dict[int, str] = {}
        self._shared: int | None = None
        self._has_failed = False
        specifiers = _SPECIFIER.findall(target.name) if target.form == "file" else []
        self.variables = [each[2:-1] for each in specifiers if each.startswith("q{")]
        self.is_per_process = "p" in specifiers
        try:
            self._shared = self._open(target)
        except (OSError, ValueError, OverflowError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise BadOptionError(f"{self._option}: {reason}") from error

    def write(self, pid: int, text: str) -> None:
        """Append to this process's log. A failure must not cost the run its exit status."""
        try:
            with open(self._descriptor(pid), "wb", closefd=self.is_per_process) as file:
                file.write(text.encode())
        except OSError as error:
            if not self._has_failed:
                console.warning(f"{self._option}: the log is incomplete: {error.strerror}")
            self._has_failed = True

    def _descriptor(self, pid: int) -> int:
        if self._shared is not None:
            return self._shared
        # Not kept open: a build may start more processes than we can have descriptors.
        flags = _CREATE if pid in self._files else _CREATE | os.O_TRUNC
        return os.open(self._files.setdefault(pid, self._path(pid)), flags, 0o666)

    def _open(self, target: Target) -> int | None:
        if target.form == "socket":
            import socket

            host, _, port = target.name.partition(":")
            return socket.create_connection((host, int(port or _DEFAULT_PORT))).detach()
        if target.form == "fd":
            number = int(target.name)
            return os.open(os.devnull, os.O_WRONLY) if number < 0 else _duplicate(number)
        if not self.is_per_process:
            return os.open(self._path(0), _CREATE | os.O_TRUNC, 0o666)
        if not os.access(os.path.dirname(self._path(0)) or ".", os.W_OK):
            raise ValueError("its directory does not exist, or cannot be written to")
        return None

    def _path(self, pid: int) -> str:
        def expand(specifier: re.Match[str]) -> str:
            code = specifier[1]
            if code.startswith("q{"):
                if code[2:-1] not in os.environ:
                    raise ValueError(f"the variable {code[2:-1]} is not set")
                return os.environ[code[2:-1]]
            if code not in ("p", "n", "%"):
                raise ValueError("only p, n, q{VARIABLE} or % may follow a %")
            return {"p": str(pid), "n": "1", "%": "%"}[code]

        return _SPECIFIER.sub(expand, os.path.expanduser(self._name))


def _duplicate(number: int) -> int:
    if number == 2:
        # The default: a closed stderr is no reason not to run the program.
        with contextlib.suppress(OSError):
            return os.dup(number)
        return os.open(os.devnull, os.O_WRONLY)
    return os.dup(number)
