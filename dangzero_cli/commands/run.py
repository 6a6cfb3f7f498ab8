"""`dangzero run`."""

import sys
from pathlib import Path
from typing import Any

import click

from dangzero_cli import console
from dangzero_cli.commands.options import backend_options, build_options, checking_options, option
from dangzero_cli.launch import hints
from dangzero_cli.launch.launcher import Launcher
from dangzero_cli.launch.session import Session
from dangzero_cli.reporters.progress import Progress

# The options that are no field of `Options`.
OUTPUT_OPTIONS = ("out", "strict", "gen_suppressions", "quiet", "log_file")


@click.command("run", context_settings={"allow_interspersed_args": False})
@checking_options
@option("--strict", "Exit 67 if the run would pass, but something went unchecked.", is_flag=True)
@option("--gen-suppressions", "Print a suppression under each finding.", is_flag=True)
@option("--quiet", "Print findings and warnings only.", is_flag=True)
@option(
    "--log-file",
    "Write our words to this file, and not to stderr.",
    type=click.Path(dir_okay=False, readable=False),
)
@backend_options
@click.argument("program", metavar="[--] PROG [ARG]...", nargs=-1, required=True)
def command(
    program: tuple[str, ...],
    out: Path | None,
    strict: bool,
    gen_suppressions: bool,
    quiet: bool,
    log_file: str | None,
    **values: Any,
) -> None:
    """Run a program, and report its heap bugs.

    Child processes are checked too. The exit status is 66 if there is a finding, 125 if the
    program could not be checked, and otherwise the program's own.

    Each option has a variable too: --keep-going is DANGZERO_KEEP_GOING=1.
    """
    options = build_options(**values)
    if log_file:
        console.log_to(log_file)
    progress = Progress(quiet=quiet, gen_suppressions=gen_suppressions)
    with Session.start(program, options, out) as session:
        session.strict = strict
        for hint in () if quiet else hints.for_program(session.program, options):
            console.note(f"hint: {hint}")

        def poll() -> None:
            progress.show(session.arrivals())

        outcome = launcher(options.backend)(session.launch, poll)
        poll()
        report = session.finish(outcome)
    progress.conclude(report, named=out is not None)
    run = report.runs[0]
    for hint in () if quiet else hints.after_run(options, run.coverage.protected):
        console.note(f"hint: {hint}")
    if strict and run.unexcused and not run.program_exit and not report.new_findings:
        console.note(f"--strict fails the run, with status {run.exit}, for the warnings above")
    sys.exit(run.exit)


def launcher(backend: str) -> Launcher:
    """What runs a program on this backend."""
    if backend == "kml":
        from dangzero_cli.launch import vm

        return vm.run
    from dangzero_cli.launch import host

    return host.run
