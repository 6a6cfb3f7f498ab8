"""Why a run without findings would still not be a clean one, for the formats that CI reads."""

from typing import NamedTuple

from dangzero_cli.model import explain, verdict
from dangzero_cli.model.report import Report, Run
from dangzero_cli.model.text import shell_command, signal_name


class Reservation(NamedTuple):
    """One thing that a run left unchecked."""

    is_error: bool
    text: str


def reservations(run: Run) -> list[Reservation]:
    """The run's reservations, errors first. None means that it checked everything."""
    errors = [f"{explain.crash(c)} ({shell_command(c.process.command)})" for c in run.crashes]
    if run.signal:
        errors.append(f"the run was cut short by {signal_name(run.signal)}")
    if not run.complete or run.lost_findings:
        errors.insert(0, "the run is incomplete")
    if not run.checked:
        errors.insert(0, "nothing was checked")
    warnings = list(run.notices)
    if run.mode != "detect" or run.coverage.protected < run.coverage.objects:
        warnings.insert(0, verdict.coverage(Report(runs=(run,))))
    return [Reservation(True, text) for text in errors] + [
        Reservation(False, text) for text in warnings
    ]
