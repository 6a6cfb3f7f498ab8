"""What a report amounts to. Shared by every report format."""

from collections import Counter

from dangzero_cli.model.report import Report, Run
from dangzero_cli.model.text import plural, signal_name

MODE_LIMITS = {
    "harden": "--mode harden does not detect uses after free",
    "survive": "--mode survive hides bugs, and does not detect reads after free",
}


def is_clean(report: Report) -> bool:
    """Whether nothing was found by runs that were whole and checked every object."""
    coverage = report.coverage
    return (
        not report.findings
        and coverage.protected == coverage.objects
        and all(_unqualified(run) for run in report.runs)
    )


def _unqualified(run: Run) -> bool:
    whole = run.checked and run.complete and run.mode == "detect"
    return whole and not (run.unchecked or run.warnings or run.crashes or run.lost_findings)


def verdict(report: Report) -> str:
    """`2 findings (1 use-after-free, 1 leak)`, or `no findings` with its reservations."""
    if lost := sum(run.lost_findings for run in report.runs):
        stored = f"{plural(len(report.findings), 'finding')} stored"
        return f"{stored} and {lost:,} lost, the run is incomplete"
    if not report.findings and not any(run.checked for run in report.runs):
        return "nothing was checked"
    kinds = Counter(finding.kind for finding in report.findings)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    parts = [f"{plural(len(report.findings), 'finding')} ({counts})" if kinds else _none(report)]
    if known := len(report.findings) - len(report.new_findings):
        parts.append(f"{known:,} in the baseline")
    if report.suppressed:
        parts.append(f"{report.suppressed:,} suppressed")
    if signals := sorted({run.signal for run in report.runs if run.signal}):
        parts.append(f"ended by {' and '.join(map(signal_name, signals))}")
    if any(run.crashes for run in report.runs):
        parts.append("a process crashed")
    if not all(run.complete for run in report.runs):
        parts.append("the run is incomplete")
    return ", ".join(parts)


def _none(report: Report) -> str:
    coverage = report.coverage
    whole = coverage.protected == coverage.objects and not any(run.notices for run in report.runs)
    return "no findings" if whole else "no findings in what was checked"


def coverage(report: Report, verb: str = "protected") -> str:
    """`1,204 of 1,204 objects protected (100%)`, or what the mode does not check."""
    total = report.coverage
    modes = {run.mode for run in report.runs}
    limits = [limit for mode, limit in MODE_LIMITS.items() if mode in modes]
    if "detect" not in modes:
        return "; ".join([plural(total.objects, "object"), *limits])
    if not total.objects:
        return "; ".join(["no objects allocated", *limits])
    share = f"{total.protected:,} of {plural(total.objects, 'object')} {verb}"
    share += f" ({_percent(total.protected, total.objects)})"
    if guarded := [run.guarded for run in report.runs if run.guarded is not None]:
        share += f", {sum(guarded):,} guarded ({_percent(sum(guarded), total.objects)})"
    return "; ".join([share, *limits])


def _percent(part: int, whole: int) -> str:
    """Rounded down, so that 100% means every object."""
    return f"{part * 1000 // whole / 10:g}%"
