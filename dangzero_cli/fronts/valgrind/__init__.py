"""`dangzero-valgrind`: `dangzero run` with the command line and the output of Memcheck."""

import click

from dangzero_cli.fronts.valgrind import about, command_line
from dangzero_cli.fronts.valgrind.checking import check


def main(arguments: list[str]) -> int:
    """Return the exit status, or die of the signal that the program died of."""
    settings = command_line.read(arguments)
    if settings.request:
        click.echo(about.HELP if settings.request == "help" else about.version())
        return 0
    return check(settings)
