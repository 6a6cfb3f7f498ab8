"""The report as JUnit XML: a test for each distinct finding, and one for each run."""

from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import click

from dangzero_cli.model import Finding, Report, Run, explain, recipes
from dangzero_cli.model.text import printable, shell_command
from dangzero_cli.reporters import focus, text
from dangzero_cli.reporters.reservations import reservations

_OUTCOMES = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report, out: TextIO) -> None:
    """Write one suite, in which only a run that checked everything and found nothing passes."""
    cases = [_finding_case(finding, report.run_of(finding)) for finding in report.findings]
    cases += [_run_case(run, number, len(report.runs)) for number, run in enumerate(report.runs, 1)]
    totals = {
        "name": "dangzero",
        "tests": str(len(cases)),
        **{
            total: str(sum(case.find(outcome) is not None for case in cases))
            for total, outcome in _OUTCOMES.items()
        },
        "time": _seconds(sum(run.duration or 0 for run in report.runs)),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    suite.extend(cases)
    SubElement(suite, "system-out").text = click.unstyle(text.format_verdict(report))
    indent(root)
    out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _finding_case(finding: Finding, run: Run) -> Element:
    site = focus.site(finding)
    # No line number in the name: CI servers follow a test from build to build by it.
    where = f" in {site.name}" if site and site.function else ""
    case = _case(finding.kind, f"{finding.kind}{where} [{finding.bug}]", 0)
    if site and site.file and site.line:
        case.attrib.update(file=printable(site.file), line=str(site.line))
    headline = printable(explain.headline(finding))
    if finding.known:
        outcome = SubElement(case, "skipped", message=f"in the baseline: {headline}")
    else:
        outcome = SubElement(case, "failure", message=headline, type=finding.kind)
    story = click.unstyle(text.format_finding(finding))
    outcome.text = f"{story}\n\nReproduce: {recipes.reproduce(finding, run)}"
    return case


def _run_case(run: Run, number: int, runs: int) -> Element:
    command = shell_command(run.command) or "dangzero env"
    # Shards often have one command line, and readers fold tests of one name together.
    shard = f" (run {number})" if runs > 1 else ""
    case = _case("coverage", f"every object was checked: {command}{shard}", run.duration or 0)
    if found := reservations(run):
        tag = "error" if found[0].is_error else "skipped"
        lines = [printable(each.text) for each in found]
        lines += [click.unstyle(text.format_crash(crash)) for crash in run.crashes]
        SubElement(case, tag, message=lines[0]).text = "\n".join(lines)
    return case


def _case(group: str, name: str, duration: float) -> Element:
    return Element(
        "testcase", classname=f"dangzero.{group}", name=printable(name), time=_seconds(duration)
    )


def _seconds(duration: float) -> str:
    return f"{duration:.3f}"
