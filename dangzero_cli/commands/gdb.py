"""`dangzero gdb`."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from dangzero_cli import console, schema
from dangzero_cli.commands.options import backend_options, build_options, checking_options
from dangzero_cli.errors import EXIT_SIGNAL_BASE, DangzeroError
from dangzero_cli.launch.debugger import SCRIPT, Debugger, Ending
from dangzero_cli.launch.launcher import Outcome
from dangzero_cli.launch.program import find_program
from dangzero_cli.launch.session import Session
from dangzero_cli.model.options import Options
from dangzero_cli.model.text import plural
from dangzero_cli.runs import sharing

# The options of `run` that decide what is found. The others concern its report.
_SHARED_OPTIONS = {"out", "suppressions", "baseline", "source_map", "own_code", "library_code"}
_SHARED_OPTIONS |= {*(each.name for each in schema.options_with("GDB"))}


def runtime_options() -> list[click.Parameter]:
    """Those that `dangzero-gdb` has too."""
    text = "Stop only at the bug that has this id in a report, or whose id starts so."
    bug = click.Option(["--bug"], metavar="ID", default="", help=text)
    declared = click.command()(checking_options(lambda: None)).params
    return [*(each for each in declared if each.name in _SHARED_OPTIONS), bug]


def chosen_options(bug: str, **values: Any) -> Options:
    """The program has to get past the bugs before the chosen one."""
    return build_options(**values | {"keep_going": values["keep_going"] or bool(bug)})


def _print_script(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(os.fsencode(SCRIPT))
        ctx.exit()


@click.command("gdb", context_settings={"allow_interspersed_args": False}, params=runtime_options())
@backend_options
@click.option("--batch", is_flag=True, help="Leave GDB after the -ex commands.")
@click.option(
    "-ex", "commands", metavar="CMD", multiple=True, help="Run this GDB command at the first stop."
)
@click.option(
    "--core",
    "core_file",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Open this core file.",
)
@click.option("--pid", metavar="PID", type=click.IntRange(1), help="Attach to this process.")
@click.option(
    "--script",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_script,
    help="Print the path of the file to `source` in another GDB, and exit.",
)
@click.argument("program", metavar="[--] PROG [ARG]...", nargs=-1)
def command(
    program: tuple[str, ...],
    batch: bool,
    commands: tuple[str, ...],
    core_file: Path | None,
    pid: int | None,
    out: Path | None,
    bug: str,
    **values: Any,
) -> None:
    """Run a program in GDB to its first finding, and explain it.

    There, `help dangzero` lists the commands. PROG may be left out with --core and --pid. The
    exit status is GDB's.
    """
    options = chosen_options(bug, **values)
    if core_file and pid:
        raise click.UsageError("Give --core or --pid, not both.")
    if bug and (core_file or pid):
        raise click.UsageError("--bug needs a program to run, so not --core or --pid.")
    if not (program or core_file or pid):
        raise click.UsageError("Name a program, or give --core or --pid.")
    with Debugger(commands, batch=batch, ownership=options.ownership) as debugger:
        if core_file:
            status = _open_core(debugger, core_file, program, options)
        elif pid:
            status = _attach(debugger, pid, program)
        else:
            status = _run(debugger, program, options, out, bug)
    sys.exit(status)


def _run(
    debugger: Debugger, program: tuple[str, ...], options: Options, out: Path | None, bug: str
) -> int:
    with Session.start(program, options, out) as session:
        status = debugger.run(session, bug)
        conclude(session, debugger.ending, bug)
    return status


def conclude(session: Session, ending: Ending, bug: str) -> None:
    """Store the run, and say what GDB has not shown."""
    killed = Outcome(EXIT_SIGNAL_BASE + signal.SIGKILL, signal.SIGKILL)
    report = session.finish(killed if ending.status is None else Outcome(ending.status))
    for warning in report.runs[0].warnings if ending.has_run else ():
        console.warning(warning)
    unseen = len(report.new_findings) - ending.findings_shown
    if bug and not ending.findings_shown:
        console.warning(f"GDB did not stop at a bug {bug}: `dangzero report text` has this run's")
    elif unseen > 0 and not bug:
        console.warning(
            f"GDB did not stop at {plural(unseen, 'finding')}: see `dangzero report text`"
        )


def _open_core(debugger: Debugger, core: Path, program: tuple[str, ...], options: Options) -> int:
    # A rerun is on the host, and has no run directory.
    variables = {"LD_PRELOAD": str(sharing.preloadable_library()), **options.variables()}
    arguments = [_binary(program), *program[1:]] if program else []
    return debugger.open_core(core, arguments, variables | {"DANGZERO_BACKEND": "host"})


def _attach(debugger: Debugger, pid: int, program: tuple[str, ...]) -> int:
    if not os.path.exists(f"/proc/{pid}"):
        raise DangzeroError(f"there is no process {pid}", "--pid takes a process of this machine.")
    return debugger.attach(pid, _binary(program) if program else None)


def _binary(program: tuple[str, ...]) -> str:
    return os.path.abspath(find_program(program).binary)
