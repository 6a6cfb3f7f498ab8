"""Our own words. They go to stderr, as stdout is the program's."""

import contextlib
import os
import sys
from typing import TextIO

import click

from dangzero_cli.model.text import printable


def wants_colour(stream: TextIO | None) -> bool:
    """Whether `stream` is a terminal whose user has not turned colour off."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return stream is not None and stream.isatty()


def write(styled: str) -> None:
    """Print text that is already safe for a terminal."""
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
    write(f"dangzero: {click.style('error:', fg='red', bold=True)} {printable(message)}")
    for line in cure.split("\n") if cure else ():
        write(f"  {printable(line)}")
