"""The options that `run` and `env` share, each declared once with its variable."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from dangzero_cli import schema
from dangzero_cli.common.ownership import absolute_pattern
from dangzero_cli.model.options import GuestOptions, Options

Command = TypeVar("Command", bound=Callable[..., Any])

# The runtime keeps its options in a fixed buffer.
_MOST_SKIP_BYTES = 4000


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


class _Pattern(click.types.StringParamType):
    envvar_list_splitter = os.pathsep


class _CodePattern(click.ParamType[str]):
    name = "PATH"
    envvar_list_splitter = os.pathsep

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value:
            self.fail("it is empty; name a file, a folder or a glob", param, ctx)
        return absolute_pattern(value)


def option(flag: str, text: str, **settings: Any) -> Callable[[Command], Command]:
    """An option with its variable: `--keep-going` has DANGZERO_KEEP_GOING."""
    variable = "DANGZERO_" + flag.removeprefix("--").replace("-", "_").upper()
    shown = "default" in settings
    return click.option(flag, envvar=variable, help=text, show_default=shown, **settings)


def _declared(spec: schema.OptionSpec) -> Callable[[Command], Command]:
    if isinstance(spec.default, bool):
        return option(spec.flag, spec.help, is_flag=True)
    settings: dict[str, Any] = {"default": spec.default}
    if spec.choices:
        settings["type"] = click.Choice(spec.choices, case_sensitive=False)
    elif spec.greatest is not None:
        settings |= {"type": click.IntRange(0, spec.greatest), "metavar": "N"}
    return option(spec.flag, spec.help, **settings)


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
        *(_declared(each) for each in schema.options_with("RUN") if each.name != "backend"),
        option(
            "--out",
            "The run directory. By default a new one in the XDG state directory.",
            metavar="DIR",
            type=click.Path(file_okay=False, path_type=Path),
        ),
        option(
            "--suppressions",
            "Hide the findings that this Valgrind-format file matches. May be repeated.",
            type=click.Path(exists=True, dir_okay=False),
            multiple=True,
        ),
        baseline_option,
        option(
            "--skip",
            "Do not check child programs whose path matches, as in '*/sort'. May be repeated.",
            metavar="PATTERN",
            type=_Pattern(),
            multiple=True,
        ),
        option(
            "--source-map",
            "Read the sources that were built in OLD from NEW. May be repeated.",
            type=_SourceMapping(),
            multiple=True,
        ),
        option(
            "--own-code",
            "Take these sources or binaries for yours. A folder or a glob; may be repeated.",
            type=_CodePattern(),
            multiple=True,
        ),
        option(
            "--library-code",
            "Take these for a library's, and blame their callers. May be repeated.",
            type=_CodePattern(),
            multiple=True,
        ),
    )
    return add(command)


def backend_option(command: Command) -> Command:
    """Add `--backend`."""
    return _declared(schema.OPTIONS["backend"])(command)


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
    if options.abort and options.goes_on:
        raise click.UsageError(
            "--abort ends a process at its first finding, "
            "so not with --keep-going, --suppressions or --baseline."
        )
    if sum(len(os.fsencode(pattern)) + 1 for pattern in options.skip) > _MOST_SKIP_BYTES:
        raise click.UsageError(f"--skip takes {_MOST_SKIP_BYTES:,} bytes of patterns: use *.")
    _check_bounds(options)
    _check_fast(options)
    for name, value in guest.items():
        if value and options.backend != "kml" and _was_typed(name):
            raise click.UsageError(f"--{name} is for the guest: add --backend kml.")
    if options.revoke != "auto" and options.backend != "host" and _was_typed("revoke"):
        raise click.UsageError("--revoke is for --backend host.")
    if options.mode != "harden" and _was_typed("guard_percent"):
        raise click.UsageError("--guard-percent needs --mode harden.")
    return options


def _check_bounds(options: Options) -> None:
    if options.bounds != "none" and (options.sample or options.mode != "detect"):
        raise click.UsageError("--bounds guards every object: use --mode detect, without --sample.")
    if options.bounds_memory and options.bounds == "none":
        raise click.UsageError("--bounds-memory is for --bounds: add --bounds after or before.")


def _check_fast(options: Options) -> None:
    if options.fast and (options.mode != "detect" or options.sample or options.bounds != "none"):
        raise click.UsageError(
            "--fast is the default mode in batches: drop --mode, --sample and --bounds."
        )
    if options.fast and not options.frames:
        raise click.UsageError("--fast tells rare frees by their stacks, so not with --frames 0.")


def _was_typed(name: str) -> bool:
    """A variable may be set once for runs on both backends, so it is no mistake."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE
