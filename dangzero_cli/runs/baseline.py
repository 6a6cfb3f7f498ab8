"""The bugs that are known already."""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from dangzero_cli.errors import DangzeroError
from dangzero_cli.runs.reader import load_run


class _KnownBug(Struct):
    fingerprint: str


class _JsonReport(Struct):
    findings: list[_KnownBug]


def load_baseline(paths: Iterable[str]) -> tuple[str, ...]:
    """The fingerprints in these run directories, or in files that `report json` wrote."""
    return tuple(sorted({each for path in paths for each in _fingerprints(Path(path))}))


def _fingerprints(path: Path) -> list[str]:
    if path.is_dir() or not path.exists():
        return [finding.fingerprint for finding in load_run(path).findings]
    try:
        report = msgspec.convert(json.loads(path.read_bytes()), _JsonReport)
    except (ValueError, msgspec.ValidationError) as error:
        raise DangzeroError(
            f"{path} is not a baseline: {error}",
            "Name a run directory, or a file that `dangzero report json` wrote.",
        ) from error
    return [finding.fingerprint for finding in report.findings]
