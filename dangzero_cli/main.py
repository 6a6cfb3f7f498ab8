"""The `dangzero` command: finds the subcommand, and turns errors into exit statuses."""

import importlib
import os
import signal
import sys
from typing import Any

import click

from dangzero_cli import console, resources
from dangzero_cli.errors import EXIT_SIGNAL_BASE, DangzeroError

COMMANDS = ("run", "gdb", "report", "vm", "env", "doctor")


class LazyGroup(click.Group):
    """Imports only the subcommand that is used, as start-up time is part of every run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if "/" in cmd_name and not ctx.resilient_parsing:
                ctx.fail(f"{cmd_name!r} is no command. To check it: dangzero run {cmd_name}")
            return None
        module = importlib.import_module(f"dangzero_cli.commands.{cmd_name}")
        command: click.Command = module.command
        return command


def _print_include_directory(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(os.fsencode(resources.INCLUDE_DIRECTORY))
        ctx.exit()


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dangzero", message="dangzero %(version)s")
@click.option(
    "--include-dir",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_include_directory,
    help="Print the directory of dangzero.h, the pool API, and exit.",
)
def dangzero() -> None:
    """Find use-after-free bugs in unmodified programs.

    Start with: dangzero run ./your-program
    """


def _dispatch(arguments: list[str]) -> Any:
    """front/dangzero.c puts `--front=NAME` before the arguments of dangzero-NAME."""
    if arguments and arguments[0].startswith("--front="):
        front = importlib.import_module("dangzero_cli.fronts." + arguments[0].partition("=")[2])
        return front.main(arguments[1:])
    return dangzero(arguments, prog_name="dangzero", standalone_mode=False)


def main() -> None:
    """Run the command line, and exit."""
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(EXIT_SIGNAL_BASE + signal.SIGINT)
    except DangzeroError as error:
        console.error(str(error), error.cure)
        sys.exit(error.exit_status)
    except OSError as error:
        console.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(DangzeroError.exit_status)
