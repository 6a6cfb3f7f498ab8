"""One run for Memcheck's settings."""

import contextlib
import os
import resource
import signal
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import replace

from dangzero_cli import schema
from dangzero_cli.commands import run as run_command
from dangzero_cli.commands.options import build_options
from dangzero_cli.fronts.valgrind.command_line import BadOptionError
from dangzero_cli.fronts.valgrind.follower import Follower
from dangzero_cli.fronts.valgrind.log import Log
from dangzero_cli.fronts.valgrind.settings import LEAK_KINDS, Settings
from dangzero_cli.fronts.valgrind.text_log import TextLog
from dangzero_cli.launch import hints
from dangzero_cli.launch.launcher import Outcome
from dangzero_cli.launch.session import Session
from dangzero_cli.model import Report
from dangzero_cli.model.options import Options
from dangzero_cli.model.text import shell_command
from dangzero_cli.runs.journal import Journal


def check(settings: Settings) -> int:
    """Run the program, write the logs, and return the exit status."""
    options, given = _options(settings)
    text = TextLog(settings)
    follower = Follower(settings, _log(settings, text))
    with Session.start(settings.program, options, given["out"]) as session:
        session.strict = given["strict"]
        outcome = _launch(session, settings, follower, text)
        journal = Journal(session.launch.journal)
        follower.settle(journal.new_events())
        # An event that found no room may have been an error.
        failed = bool(settings.error_exitcode and (follower.has_errors or journal.counters().lost))
        report = session.finish(outcome, failed=failed)
    first = follower.first or follower.begin(os.getpid(), settings.program)
    died = None if failed and settings.exit_on_first_error else outcome.signal
    first.signal = died
    text.note(first.pid, _closing_notes(report, settings, follower))
    follower.end()
    if died:
        _die_of(died)
    return report.runs[0].exit or 0


def _log(settings: Settings, text: TextLog) -> Log:
    if not (settings.xml and settings.xml_target):
        return text
    from dangzero_cli.fronts.valgrind.xml_log import XmlLog

    return XmlLog(settings, settings.xml_target)


def _launch(session: Session, settings: Settings, follower: Follower, text: TextLog) -> Outcome:
    launch = session.launch
    notes = list(settings.lacking.values())
    notes += (f"hint: {hint}" for hint in hints.for_program(session.program, launch.options))
    ours: list[int] = []

    def begin(pid: int) -> None:
        ours.append(pid)
        text.note(follower.begin(pid, settings.program).pid, notes)

    def poll() -> None:
        list(session.arrivals())
        # The runtime goes on after a harmless error, and if only we can tell it from a hidden one.
        if settings.exit_on_first_error and ours and follower.first and follower.first.errors():
            os.kill(ours.pop(), signal.SIGKILL)

    session.observe(follower.observe)
    outcome = run_command.launcher(launch.options.backend)(replace(launch, announce=begin), poll)
    ours.clear()
    poll()
    if launch.options.backend != "host":  # the guest announces no pid
        text.note(follower.first.pid if follower.first else os.getpid(), notes)
    return outcome


def _options(settings: Settings) -> tuple[Options, dict[str, Any]]:
    """By way of `run`'s own command line, so that its variables apply."""
    try:
        arguments = [*_run_arguments(settings), "--", *settings.program]
        with run_command.command.make_context("dangzero-valgrind", arguments) as context:
            given = {name: context.params.pop(name) for name in run_command.OUTPUT_OPTIONS}
            del context.params["program"]
            options = build_options(**context.params)
    except click.UsageError as error:
        raise BadOptionError(error.format_message()) from error
    counted = settings.errors_for_leak_kinds if settings.lists_leaks else frozenset()
    listed = counted | settings.show_leak_kinds if settings.lists_leaks else frozenset()
    listed = frozenset(LEAK_KINDS) if settings.suppressions else listed | {"definite"}
    options = replace(
        options,
        loss_records=sum(1 << LEAK_KINDS.index(kind) for kind in listed) if options.leaks else 0,
        leak_findings=tuple(sorted(counted)),
        skip_descendants=True,
    )
    return options, given


def _run_arguments(settings: Settings) -> Iterator[str]:
    if not settings.exit_on_first_error:
        yield "--keep-going"
    if settings.leak_check != "no":
        yield "--leaks"
    if settings.error_exitcode:
        yield f"--error-exitcode={settings.error_exitcode}"
    if settings.num_callers > Options().frames:
        yield f"--frames={min(settings.num_callers, schema.OPTIONS['frames'].greatest or 0)}"
    yield from (f"--suppressions={path}" for path in settings.suppressions)
    skipped = settings.trace_children_skip if settings.trace_children else ("*",)
    yield from (f"--skip={pattern}" for pattern in skipped)


def _closing_notes(report: Report, settings: Settings, follower: Follower) -> Iterator[str]:
    run = report.runs[0]
    for gap in run.unchecked:
        # A child that the command line itself left out is no news.
        if not (gap.excused and settings.quiet and settings.trace_children is not None):
            yield f"unchecked: {gap.text}"
    if report.findings and (follower.has_shown or not settings.quiet):
        yield f"for the whole story: {shell_command(['dangzero', 'report', 'html', run.directory])}"


def _die_of(number: int) -> None:
    """As the program did, for a test runner tells a crash from an exit status of 139."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError, ValueError):  # SIGKILL has no disposition to change
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)
