"""The top of the page: what the runs amount to, and what they left unchecked."""

from collections import Counter
from typing import Literal

from dangzero_cli import schema
from dangzero_cli.model import verdict
from dangzero_cli.model.report import Coverage, Report
from dangzero_cli.model.text import plural


def tone(report: Report) -> Literal["bad", "unsure", "good"]:
    """Good only if everything was checked, and nothing found or hidden."""
    if report.new_findings or any(run.lost_findings for run in report.runs):
        return "bad"
    return "good" if verdict.is_clean(report) and not report.suppressed else "unsure"


def title(report: Report) -> str:
    """The verdict in a few words."""
    if not report.findings:
        return verdict.verdict(report)
    bugs = plural(len(report.findings), "distinct bug")
    new = len(report.new_findings)
    if new == len(report.findings):
        return bugs
    return f"{bugs}, {new:,} new" if new else f"{bugs}, all in the baseline"


def kinds(report: Report) -> Counter[str]:
    """The number of bugs of each kind."""
    return Counter(finding.kind for finding in report.findings)


def share(coverage: Coverage) -> float:
    """The percentage of objects protected, rounded down so that 100 means all."""
    return coverage.protected * 1000 // coverage.objects / 10 if coverage.objects else 0


def warnings(report: Report) -> Counter[str]:
    """Each distinct warning, with the number of runs that gave it."""
    return Counter(warning for run in report.runs for warning in run.notices)


def suppressed(report: Report) -> Counter[str]:
    """The hits that each suppression hid."""
    hits: Counter[str] = Counter()
    for run in report.runs:
        hits.update(run.suppressed)
    return hits


def looked_for_leaks(report: Report) -> bool:
    """Whether every run did."""
    return all("--leaks" in run.flags for run in report.runs)


def stopped_at_first(report: Report) -> bool:
    """Whether a bug ended its process, so that there may be more behind it."""
    return any(
        "FATAL" in schema.KINDS[finding.kind].traits
        and not finding.absorbed
        and finding.noticed != "exit"
        and "--keep-going" not in report.run_of(finding).flags
        for finding in report.findings
    )
