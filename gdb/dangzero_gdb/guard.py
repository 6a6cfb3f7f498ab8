"""Turning our errors into plain messages."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import ParamSpec

import gdb
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.story import words

Parameters = ParamSpec("Parameters")


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """GDB prints a GdbError without a traceback, and ends a script at it."""
    try:
        yield
    except (RefusalError, gdb.error) as error:
        raise gdb.GdbError(words.printable(f"dangzero: {error}")) from None
    except UnicodeError:
        raise gdb.GdbError(
            "dangzero: GDB cannot decode one of the program's names; try `set host-charset UTF-8`"
        ) from None


def guarded(handler: Callable[Parameters, None]) -> Callable[Parameters, None]:
    """For event handlers, whose errors GDB would print with a traceback."""

    @functools.wraps(handler)
    def run(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> None:
        try:
            with plain_errors():
                handler(*arguments, **keywords)
        except gdb.GdbError as error:
            gdb.write(f"{error}\n", gdb.STDERR)

    return run
