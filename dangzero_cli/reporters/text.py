"""The report for a terminal. `run` prints each finding the same way as it arrives."""

from collections.abc import Iterator, Sequence
from typing import TextIO

import click

from dangzero_cli.common import calls, scripts
from dangzero_cli.console import wants_colour
from dangzero_cli.model import (
    Crash,
    Finding,
    Frame,
    Process,
    Report,
    Run,
    Stack,
    explain,
    recipes,
    verdict,
)
from dangzero_cli.model.text import plural, printable, shell_command

_WIDEST_ALIGNED_NAME = 40
_LONGEST_SOURCE_LINE = 200
_LISTED_COMMANDS = 5
_LISTED_HOLDERS = 8
_HEADING_COLOURS = {"access": "red", "free": "yellow", "alloc": "green"}


def render(report: Report, out: TextIO) -> None:
    """Write every finding, then each run with its warnings, then the verdict."""
    blocks = [format_finding(finding) for finding in report.findings]
    blocks += [format_crash(crash) for run in report.runs for crash in run.crashes]
    blocks += ["\n".join(_run_lines(run)) for run in report.runs]
    blocks.append(format_verdict(report))
    if report.findings:
        blocks.append(format_next_steps(report))
    click.echo("\n\n".join(blocks), file=out, color=wants_colour(out))


def format_finding(finding: Finding) -> str:
    """One sentence, the stacks, and what points at the fix. The text has colour codes."""
    headline = click.style(printable(explain.headline(finding)), fg="red", bold=True)
    where = _process_label(finding.processes[0]) if finding.processes else ""
    subject = explain.subject(finding)
    sections = [[f"dangzero: {headline}{where}", *_indented(_occurrences(finding))]]
    sections[0][1:1] = [f"  {printable(subject)}"] if subject else []
    mark = finding.parting.mark if finding.parting else ""
    for role, heading, stack in explain.moments(finding):
        marked = getattr(finding.parting, role, None)
        styled = click.style(printable(heading), fg=_HEADING_COLOURS[role], bold=True)
        script = map(printable, scripts.lines(stack.script))
        sections.append([styled, *_stack_lines(stack, marked, mark), *script])
    sections.append(_holder_lines(finding))
    notes = [explain.parting(finding), *explain.remarks(finding), *finding.symbol_hints]
    sections.append([printable(note) for note in notes if note and note != subject])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def format_crash(crash: Crash) -> str:
    """Where a process died of a fault that is no finding."""
    headline = click.style(explain.crash(crash), fg="yellow", bold=True)
    stack = _stack_lines(crash.stack, None) if crash.stack else ()
    return "\n".join([f"dangzero: {headline}{_process_label(crash.process)}", *stack])


def format_verdict(report: Report) -> str:
    """The one line that says what was found and how much was checked."""
    colour = "red" if report.new_findings else "green" if verdict.is_clean(report) else "yellow"
    line = "dangzero: " + click.style(verdict.verdict(report), fg=colour, bold=True)
    checked = any(run.checked for run in report.runs)
    return f"{line}; {verdict.coverage(report)}" if checked else line


def format_next_steps(report: Report, runs: Sequence[str] | None = None) -> str:
    """The commands to go on with. `runs` are the arguments for `report`."""
    gravest = report.findings[0]
    runs = [run.directory for run in report.runs] if runs is None else runs
    steps = [shell_command(["dangzero", "report", "html", *runs])]
    if gravest.kind != "leak":
        steps.insert(0, _debug_step(gravest, report))
    return click.style("Next: ", bold=True) + "   |   ".join(steps)


def _debug_step(finding: Finding, report: Report) -> str:
    run = report.run_of(finding)
    command = recipes.debug(finding, run, among_others=len(report.findings) > 1)
    directory = recipes.directory(finding, run)
    if directory in ("", run.cwd):
        return command
    return f"({shell_command(['cd', directory])} && {command})"


def _process_label(process: Process) -> str:
    name = process.command[0] if process.command else process.program
    return f" ({printable(name)}, pid {process.pid})"


def _occurrences(finding: Finding) -> Iterator[str]:
    if finding.count > 1 and finding.kind != "leak":
        yield f"hit {plural(finding.count, 'time')}"
    for test in finding.tests[:_LISTED_COMMANDS]:
        yield printable(scripts.test_line(test))
    if (more := len(finding.tests) - _LISTED_COMMANDS) > 0:
        yield f"and {plural(more, 'more test')}"
    if len(finding.processes) > 1 or any(len(each.command) > 1 for each in finding.processes):
        for process in finding.processes[:_LISTED_COMMANDS]:
            yield f"command: {shell_command(process.command)}"
    if (more := len(finding.processes) - _LISTED_COMMANDS) > 0:
        yield f"and {plural(more, 'more command')}"


def _stack_lines(stack: Stack, parting: int | None, mark: str = "") -> Iterator[str]:
    frames = stack.own_frames
    if not frames:
        yield "  (no frames were recorded)"
        return
    site = stack.own_index
    rows = list(calls.folded(frames, (site, parting)))
    names = {row: printable(frames[row].name or "??") for row in rows if isinstance(row, int)}
    width = min(max(map(len, names.values())), _WIDEST_ALIGNED_NAME)
    for row in rows:
        if isinstance(row, range):
            yield click.style(f"  {calls.left_out(frames, row)}", dim=True)
            continue
        frame, name = frames[row], names[row]
        line = f"  #{row} " + click.style(name, bold=frame.is_user or None)
        if frame.location:
            padding = " " * max(0, width - len(name) - len(str(row)) + 1)
            line += f"{padding}   {click.style(printable(frame.location), fg='cyan')}"
        line += " (inlined)" if frame.inlined else ""
        if row == parting:
            line += click.style(f"   <- {mark}", fg="magenta")
        yield line
        if row in (site, parting):
            yield from _source_lines(frame)


def _source_lines(frame: Frame) -> Iterator[str]:
    if (text := frame.source_line) is not None:
        cut = "..." if len(text) > _LONGEST_SOURCE_LINE else ""
        gutter = click.style(f"{frame.line:>9} |", dim=True)
        yield f"{gutter} {printable(text[:_LONGEST_SOURCE_LINE].expandtabs(4))}{cut}"


def _holder_lines(finding: Finding) -> list[str]:
    # Globals and heap objects first: a pointer that someone forgot to clear is there.
    holders = sorted(finding.holders, key=lambda each: each.kind in ("stack", "register"))
    places = list(dict.fromkeys(map(explain.holder, holders)))
    if not places:
        return []
    lines = [printable(place) for place in places[:_LISTED_HOLDERS]]
    total = finding.holders_total or len(holders)
    if len(places) > _LISTED_HOLDERS or total > len(holders):
        lines.append(f"and others: {plural(total, 'pointer')} in all")
    return [click.style("Still pointed to by", bold=True), *_indented(iter(lines))]


def _run_lines(run: Run) -> Iterator[str]:
    command = shell_command(run.command) or "processes started with `dangzero env`"
    facts = [run.backend, run.mode] + ([] if run.exit is None else [f"exit {run.exit}"])
    yield f"{click.style('Run:', bold=True)} {command} ({printable(', '.join(facts))})"
    for warning in run.notices:
        yield f"  {click.style('warning:', fg='yellow', bold=True)} {printable(warning)}"
    for name, hits in run.suppressed.items():
        yield f"  suppressed: {printable(name)} ({plural(hits, 'hit')})"


def _indented(lines: Iterator[str]) -> list[str]:
    return [f"  {line}" for line in lines]
