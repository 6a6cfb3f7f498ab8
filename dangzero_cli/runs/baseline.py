"""The bugs that are known already."""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from dangzero_cli import console
from dangzero_cli.errors import DangzeroError
from dangzero_cli.runs.reader import load_run


class _KnownBug(Struct):
    fingerprint: str
    bug: str = ""


class _JsonReport(Struct):
    findings: list[_KnownBug]


def load_baseline(paths: Iterable[str]) -> tuple[str, ...]:
    """What names the bugs in these run directories, or in files that `report json` wrote."""
    names = set()
    for path in paths:
        bugs = _bugs(Path(path))
        names |= {each.bug or each.fingerprint for each in bugs}
        if any(each.bug in ("", each.fingerprint) for each in bugs):
            console.warning(
                f"the baseline {path} has only fingerprints, which can take a new bug for a known "
                "one: record it again, with `dangzero run` and `dangzero report json`"
            )
    return tuple(sorted(names))


def _bugs(path: Path) -> list[_KnownBug]:
    if path.is_dir() or not path.exists():
        return [_KnownBug(each.fingerprint, each.bug) for each in load_run(path).findings]
    try:
        report = msgspec.convert(json.loads(path.read_bytes()), _JsonReport)
    except (ValueError, msgspec.ValidationError) as error:
        raise DangzeroError(
            f"{path} is not a baseline: {error}",
            "Name a run directory, or a file that `dangzero report json` wrote.",
        ) from error
    return report.findings
