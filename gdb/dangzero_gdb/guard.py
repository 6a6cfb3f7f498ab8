"""Turning our errors into plain messages."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import gdb
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.story import words

Handler = TypeVar("Handler", bound=Callable[..., None])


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


def guarded(handler: Handler) -> Handler:
    """For event handlers, whose errors GDB would print with a traceback."""

    @functools.wraps(handler)
    def run(*arguments: Any, **keywords: Any) -> None:
        try:
            with plain_errors():
                handler(*arguments, **keywords)
        except gdb.GdbError as error:
            gdb.write(f"{error}\n", gdb.STDERR)

    return cast("Handler", run)
