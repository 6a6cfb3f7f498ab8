"""The report as SARIF 2.1.0, for code scanning and editors."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import TextIO

import msgspec

from dangzero_cli.model import verdict
from dangzero_cli.model.report import Report, Run
from dangzero_cli.model.text import printable, shell_command
from dangzero_cli.reporters.reservations import Reservation, reservations
from dangzero_cli.reporters.sarif import limits, rules
from dangzero_cli.reporters.sarif.parts import ROOT_ID, Json, known, message
from dangzero_cli.reporters.sarif.repository import Repository
from dangzero_cli.reporters.sarif.results import result

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(report: Report, out: TextIO) -> None:
    """Write the report as SARIF 2.1.0, one result per distinct finding."""
    repository = Repository.of(report)
    has_baseline = any(finding.known for finding in report.findings)

    def encode(results: list[Json], notes: list[str]) -> bytes:
        run = _sarif_run(report, repository, results, notes)
        # Not indented: at this depth, white space would be two thirds of the file.
        return msgspec.json.encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})

    def make(index: int, with_stacks: bool) -> Json:
        return result(report.findings[index], repository, has_baseline, with_stacks)

    out.write(limits.fit(len(report.findings), encode, make).decode() + "\n")


def _sarif_run(
    report: Report, repository: Repository, results: list[Json], notes: list[str]
) -> Json:
    """All our runs make one of SARIF's, as their findings are already merged."""
    driver = {"name": "dangzero", "version": version("dangzero"), "rules": rules.descriptors()}
    return known(
        tool={"driver": driver},
        originalUriBaseIds={ROOT_ID: {"uri": repository.root.as_uri().removesuffix("/") + "/"}},
        invocations=[
            _invocation(run, notes if run is report.runs[0] else []) for run in report.runs
        ],
        # An empty list says "looked, and found nothing", and would close every open alert.
        results=results if results or any(run.checked for run in report.runs) else None,
        properties={
            "verdict": verdict.verdict(report),
            "coverage": report.coverage,
            "suppressed": report.suppressed,
        },
    )


def _invocation(run: Run, notes: list[str]) -> Json:
    remarks = [*reservations(run), *(Reservation(False, note) for note in notes)]
    return known(
        commandLine=shell_command(["dangzero", "run", *run.flags, *run.command])
        if run.command
        else None,
        startTimeUtc=_timestamp(run.started),
        endTimeUtc=None if run.duration is None else _timestamp(run.started + run.duration),
        exitCode=run.exit,
        executionSuccessful=run.checked and run.complete,
        toolExecutionNotifications=[
            {"level": "error" if each.is_error else "warning", "message": message(each.text)}
            for each in remarks
        ],
        properties={
            "backend": run.backend,
            "mode": run.mode,
            "coverage": run.coverage,
            "suppressed": {printable(name): hits for name, hits in run.suppressed.items()},
        },
    )


def _timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
