"""Merging hits into distinct bugs, and runs into one report."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from dangzero_cli.model.finding import Finding, Process
from dangzero_cli.model.inputs import smallest_first
from dangzero_cli.model.report import Report, Run

# What corrupts memory comes before what only reads or loses it.
_GRAVITY = (
    ("use-after-free", "execute"),
    ("use-after-free", "write"),
    ("double-free", None),
    ("heap-overflow", None),
    ("use-after-free", None),
    ("invalid-free", None),
    ("mismatched-free", None),
    ("leak", None),
)


def merge_findings(hits: Iterable[Finding]) -> tuple[Finding, ...]:
    """One finding for each bug, the gravest first."""
    hits = list(hits)
    # A hit that the first release stored has only a fingerprint to be known by.
    bug_of = {
        each: hit.bug for hit in hits if hit.bug != hit.fingerprint for each in hit.fingerprints
    }
    groups = defaultdict(list)
    for hit in hits:
        bug = bug_of.get(hit.bug, hit.bug)
        groups[bug].append(replace(hit, bug=bug))
    return tuple(sorted(map(_combine, groups.values()), key=_rank))


def merge_reports(reports: Iterable[Report]) -> Report:
    """One report of all these reports' runs."""
    runs: list[Run] = []
    findings: list[Finding] = []
    for report in reports:
        findings += [_in_run(finding, finding.run + len(runs)) for finding in report.findings]
        runs += report.runs
    return Report(runs=tuple(runs), findings=merge_findings(findings))


def apply_baseline(report: Report, baseline: Collection[str]) -> Report:
    """Mark the findings that are in the baseline as known, and all others as new."""
    marked = (replace(each, known=each.is_in(baseline)) for each in report.findings)
    return replace(report, findings=tuple(sorted(marked, key=_rank)))


def _in_run(finding: Finding, run: int) -> Finding:
    lost = () if finding.bytes is None else ((run, finding.bytes),)
    return replace(finding, run=run, bytes_by_run=lost)


def _combine(hits: Sequence[Finding]) -> Finding:
    processes: dict[object, Process] = {}
    for hit in hits:
        for process in hit.processes:
            stdin = process.start and process.start.stdin_path
            processes.setdefault((process.cwd, process.command, stdin), process)
    fingerprints = dict.fromkeys(each for hit in hits for each in hit.fingerprints)
    return replace(
        hits[0],
        tests=tuple(dict.fromkeys(test for hit in hits for test in hit.tests)),
        other_fingerprints=tuple(fingerprints)[1:],
        count=sum(hit.count for hit in hits),
        bytes=_total([hit.bytes for hit in hits]),
        indirect_bytes=_total([hit.indirect_bytes for hit in hits]),
        absorbed=all(hit.absorbed for hit in hits),
        known=all(hit.known for hit in hits),
        processes=smallest_first(list(processes.values())),
        bytes_by_run=tuple(share for hit in hits for share in hit.bytes_by_run),
        other_suppressions=tuple(
            dict.fromkeys(entry for hit in hits for entry in hit.other_suppressions)
        ),
    )


def _total(amounts: Sequence[int | None]) -> int | None:
    return None if amounts[0] is None else sum(amount or 0 for amount in amounts)


def _rank(finding: Finding) -> tuple[int, ...]:
    key = (finding.kind, finding.access)
    gravity = _GRAVITY.index(key if key in _GRAVITY else (finding.kind, None))
    return finding.known, finding.absorbed, gravity, -(finding.bytes or 0), -finding.count
