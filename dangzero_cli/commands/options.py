"""The options that `run` and `env` share, each declared once with its variable."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from dangzero_cli.errors import EXIT_FINDINGS
from dangzero_cli.model.options import (
    DEFAULT_FRAMES,
    DEFAULT_GUARD_PERCENT,
    MAX_FRAMES,
    MAX_GUARD_PERCENT,
    GuestOptions,
    Options,
)

Command = TypeVar("Command", bound=Callable[..., Any])


class _SourceMapping(click.ParamType[tuple[str, str]]):
    name = "OLD=NEW"
    envvar_list_splitter = os.pathsep

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[str, str]:
        old, equals, new = value.partition("=")
        if not (old and equals and new):
            self.fail(f"{value!r} is not OLD=NEW, as in /build/src=./src", param, ctx)
        return old, os.path.abspath(os.path.expanduser(new))


def option(flag: str, text: str, **settings: Any) -> Callable[[Command], Command]:
    """An option with its variable: `--keep-going` has DANGZERO_KEEP_GOING."""
    variable = "DANGZERO_" + flag.removeprefix("--").replace("-", "_").upper()
    shown = "default" in settings
    return click.option(flag, envvar=variable, help=text, show_default=shown, **settings)


def _choice(flag: str, text: str, *values: str) -> Callable[[Command], Command]:
    return option(flag, text, type=click.Choice(values, case_sensitive=False), default=values[0])


def _combined(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for add in reversed(options):
            command = add(command)
        return command

    return decorate


def baseline_option(command: Command) -> Command:
    """Add `--baseline`."""
    text = "Count only the bugs that this run, or this JSON report, does not have. May be repeated."
    return option("--baseline", text, metavar="RUN", type=click.Path(), multiple=True)(command)


def checking_options(command: Command) -> Command:
    """Add the options that decide how processes are checked."""
    add: Callable[[Command], Command] = _combined(
        _choice("--mode", "Find bugs, or blunt them.", "detect", "harden", "survive"),
        option(
            "--out",
            "The run directory. By default a new one in the XDG state directory.",
            metavar="DIR",
            type=click.Path(file_okay=False, path_type=Path),
        ),
        option("--keep-going", "Record each distinct bug and let the program go on.", is_flag=True),
        option(
            "--error-exitcode",
            "Exit status when there are findings.",
            metavar="N",
            type=click.IntRange(0, 255),
            default=EXIT_FINDINGS,
        ),
        option(
            "--suppressions",
            "Hide the findings that this Valgrind-format file matches. May be repeated.",
            type=click.Path(exists=True, dir_okay=False),
            multiple=True,
        ),
        baseline_option,
        option(
            "--source-map",
            "Read the sources that were built in OLD from NEW. May be repeated.",
            type=_SourceMapping(),
            multiple=True,
        ),
        option(
            "--frames",
            "Stack depth; 0 records none.",
            metavar="N",
            type=click.IntRange(0, MAX_FRAMES),
            default=DEFAULT_FRAMES,
        ),
        option("--sample", "Protect a share of each hot allocation site's objects.", is_flag=True),
        option("--leaks", "Report unreachable objects at exit.", is_flag=True),
        option("--core", "Leave a core file of a process that has a finding.", is_flag=True),
        option(
            "--guard-percent",
            "The share of guard pages in --mode harden.",
            metavar="N",
            type=click.IntRange(0, MAX_GUARD_PERCENT),
            default=DEFAULT_GUARD_PERCENT,
        ),
        _choice("--revoke", "How the host revokes an alias.", "auto", "guard", "uffd", "mprotect"),
    )
    return add(command)


def backend_option(command: Command) -> Command:
    """Add `--backend`."""
    return _choice("--backend", "Where aliases come from.", "host", "kml")(command)


def backend_options(command: Command) -> Command:
    """Add `--backend`, and the options of the guest."""
    return backend_option(guest_options(command))


def guest_options(command: Command) -> Command:
    """Add `--memory`, `--share` and `--publish`."""
    add: Callable[[Command], Command] = _combined(
        option("--memory", "The guest's memory, such as 2G.", metavar="SIZE"),
        option(
            "--share",
            "Let the guest write to this directory too. May be repeated.",
            metavar="DIR",
            type=click.Path(),
            multiple=True,
        ),
        option(
            "--publish",
            "Reach this port of the guest from the host's loopback. May be repeated.",
            metavar="PORT",
            multiple=True,
        ),
    )
    return add(command)


def build_options(**values: Any) -> Options:
    """The options for these parsed values. Raises a usage error for those that conflict."""
    guest = {name: values.pop(name) for name in GuestOptions.__struct_fields__ if name in values}
    options = Options(guest=GuestOptions(**guest), **values)
    if options.sample and options.leaks:
        raise click.UsageError("--leaks needs a record of every object, so not with --sample.")
    if options.mode != "detect" and (options.sample or options.leaks):
        raise click.UsageError(f"--{'sample' if options.sample else 'leaks'} needs --mode detect.")
    for name, value in guest.items():
        if value and options.backend != "kml" and _was_typed(name):
            raise click.UsageError(f"--{name} is for the guest: add --backend kml.")
    if options.revoke != "auto" and options.backend != "host" and _was_typed("revoke"):
        raise click.UsageError("--revoke is for --backend host.")
    if options.mode != "harden" and _was_typed("guard_percent"):
        raise click.UsageError("--guard-percent needs --mode harden.")
    return options


def _was_typed(name: str) -> bool:
    """A variable may be set once for runs on both backends, so it is no mistake."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE
