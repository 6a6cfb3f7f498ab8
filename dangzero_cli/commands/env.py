"""`dangzero env`."""

import os
import shlex
from pathlib import Path
from typing import Any

import click

from dangzero_cli import console
from dangzero_cli.commands.options import backend_option, build_options, checking_options, option
from dangzero_cli.launch.session import Session
from dangzero_cli.model.text import shell_command


@click.command("env")
@backend_option
@checking_options
@option("--export", "Print `export` commands, for `eval`.", is_flag=True)
@option("--quiet", "Print the variables only.", is_flag=True)
def command(out: Path | None, export: bool, quiet: bool, **values: Any) -> None:
    """Print the variables that load the runtime without the CLI.

    They are for a service unit or a container, and name a new run directory, which
    `dangzero report` reads at any time:

    \b
      env $(dangzero env) ./server
      dangzero report text
    """
    with Session((), build_options(**values), out, watched=False) as session:
        for name, value in session.variables.items():
            click.echo(os.fsencode(f"{'export ' * export}{name}={shlex.quote(value)}"))
    if not quiet:
        report = shell_command(["dangzero", "report", "text", str(session.directory.path)])
        console.note(f"to see what these processes find: {report}")
