"""Our own words. They go to stderr or a log, as stdout is the program's."""

import contextlib
import os
import sys
from typing import TextIO

import click

from dangzero_cli.errors import DangzeroError
from dangzero_cli.model.text import printable

_log: TextIO | None = None


def log_to(path: str) -> None:
    """Write to this file from now on. An error goes to stderr too."""
    global _log
    try:
        # Appending, as the program may have been given the same file.
        _log = open(path, "a", encoding="utf-8", opener=_truncating)  # noqa: SIM115
    except OSError as error:
        message = f"cannot write the log {path}: {error.strerror}"
        raise DangzeroError(message, "Name another file with --log-file.") from error


def _truncating(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_TRUNC, 0o666)


def wants_colour(stream: TextIO | None) -> bool:
    """Whether `stream` is a terminal whose user has not turned colour off."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream is not None and stream.isatty()


def write(styled: str, *, is_error: bool = False) -> None:
    """Print text that is already safe for a terminal."""
    if _log is not None:
        # What a full disk keeps from the log goes to stderr.
        with contextlib.suppress(OSError):
            click.echo(styled, file=_log, color=False)
            if not is_error:
                return
    # A closed or full stderr must not cost the run its findings or its exit status.
    with contextlib.suppress(OSError):
        click.echo(styled, err=True, color=wants_colour(sys.stderr))


def note(message: str) -> None:
    """Print one line of information."""
    write(f"dangzero: {printable(message)}")


def warning(message: str) -> None:
    """Say that something went unchecked."""
    write(f"dangzero: {click.style('warning:', fg='yellow', bold=True)} {printable(message)}")


def error(message: str, cure: str | None = None) -> None:
    """Say why we failed. The cure may have several lines."""
    write(
        f"dangzero: {click.style('error:', fg='red', bold=True)} {printable(message)}",
        is_error=True,
    )
    for line in cure.split("\n") if cure else ():
        write(f"  {printable(line)}", is_error=True)
