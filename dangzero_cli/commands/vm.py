"""`dangzero vm`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from dangzero_cli import console
from dangzero_cli.commands.options import guest_options
from dangzero_cli.launch import environment, vm
from dangzero_cli.launch.vm import cache, images, kernel
from dangzero_cli.model.options import GuestOptions
from dangzero_cli.model.text import printable


@click.group("vm")
def command() -> None:
    """Manage the guest that --backend kml runs programs in."""


@command.command()
@click.option(
    "--source",
    envvar="DANGZERO_SOURCE",
    metavar="TARBALL",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Linux 6.12.x tarball from kernel.org. By default, Debian's linux-source-6.12.",
)
def build(source: Path | None) -> None:
    """Build the guest's kernel, unless it is in the cache."""
    path = kernel.build(source)
    images.init_directory()
    console.note(f"the guest is ready: {path.resolve()}")


@command.command()
def status() -> None:
    """Say whether the guest is ready to boot, and what it lacks."""
    for ok, what, cure in vm.diagnose():
        click.echo(f"{'ok' if ok else 'missing':8}{printable(what)}")
        for line in cure.split("\n") if cure else ():
            click.echo(f"{'':8}{line}")


@command.command(context_settings={"allow_interspersed_args": False})
@guest_options
@click.argument("program", metavar="[[--] PROG [ARG]...]", nargs=-1)
def shell(program: tuple[str, ...], **values: Any) -> None:
    """Run your shell, or a program, in the guest without checking it."""
    job = vm.Job(
        command=program or (os.environ.get("SHELL") or "/bin/sh",),
        environment=environment.original(),
        options=GuestOptions(**values),
    )
    outcome = vm.run_job(job)
    for warning in outcome.warnings:
        console.warning(warning)
    sys.exit(outcome.status)


@command.command()
def clean() -> None:
    """Delete the built kernels and their logs."""
    import humanfriendly

    freed = humanfriendly.format_size(cache.clean(), binary=True)
    console.note(f"freed {freed} in {cache.directory()}")
