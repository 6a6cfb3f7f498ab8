"""`dangzero doctor`."""

import platform
import sys
from collections.abc import Iterable

import click

from dangzero_cli import resources
from dangzero_cli.console import wants_colour
from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch import checks
from dangzero_cli.model.text import printable


@click.command("doctor")
def command() -> None:
    """Say what works on this machine, and the cure for what does not.

    The exit status is 0 if `dangzero run` can check programs here.
    """
    system = f"Linux {platform.release()} on {platform.machine()}, {' '.join(platform.libc_ver())}"
    runtime = f"runtime {resources.runtime_library()}"
    _section("Machine", [checks.Check(True, system), checks.Check(True, runtime)])
    mechanisms = checks.check_mechanisms()
    *faster, _ = mechanisms
    limits = checks.check_limits(only_mprotect=not any(check.ok for check in faster))
    _section("Host backend", [*mechanisms, *limits])
    _section("Guest (--backend kml)", checks.check_guest())
    _section("Debugger", [checks.check_gdb()])
    if not any(check.ok for check in mechanisms):
        raise DangzeroError("no revocation mechanism works here, so `run` cannot check programs")
    click.echo("`dangzero run` works here.")


def _section(title: str, results: Iterable[checks.Check]) -> None:
    lines = [click.style(title, bold=True)]
    for ok, what, cure, note in results:
        mark = click.style("ok", fg="green") if ok else click.style("no", fg="yellow")
        lines.append(f"  {mark}  {printable(what)}")
        if advice := note if ok else cure:
            lines += [f"      {printable(line)}" for line in advice.split("\n")]
    click.echo("\n".join(lines) + "\n", color=wants_colour(sys.stdout))
