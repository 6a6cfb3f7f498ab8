"""`dangzero-gdb`: GDB's own command line, for an IDE's debugger path."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from dangzero_cli.commands.gdb import chosen_options, conclude, runtime_options
from dangzero_cli.commands.options import backend_options
from dangzero_cli.common import gdb_options
from dangzero_cli.launch.debugger import Debugger
from dangzero_cli.launch.session import Session

_OURS = "--dangzero-"
_QUESTIONS = {"version", "help", "configuration"}


def main(arguments: list[str]) -> int:
    """`--dangzero-NAME[=VALUE]` is `dangzero gdb`'s option NAME. All else is for GDB."""
    own = gdb_options.own_arguments(arguments)
    ours = ["--" + each.removeprefix(_OURS) for each in own if each.startswith(_OURS)]
    rest = [each for each in own if not each.startswith(_OURS)] + arguments[len(own) :]
    if any(each.startswith("-") and each.lstrip("-") in _QUESTIONS for each in own):
        return Debugger().run_plain(rest)
    status: int = _debug(ours, prog_name="dangzero-gdb", standalone_mode=False, obj=rest)
    return status


@click.command(params=runtime_options())
@backend_options
@click.pass_obj
def _debug(arguments: Sequence[str], /, bug: str, out: Path | None, **values: Any) -> int:
    """Take GDB's command line. Write the options below as --dangzero-NAME=VALUE."""
    options = chosen_options(bug, **values)
    with (
        Debugger(ownership=options.ownership) as debugger,
        Session((), options, out, watched=True) as session,
    ):
        status = debugger.run_for_ide(arguments, session, bug)
        conclude(session, debugger.ending, bug)
    return status
