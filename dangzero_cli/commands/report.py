"""`dangzero report`."""

import importlib
import io
import os
import sys
from pathlib import Path
from typing import TextIO

import click

from dangzero_cli.commands.options import baseline_option
from dangzero_cli.errors import DangzeroError
from dangzero_cli.model import Report
from dangzero_cli.model.merge import apply_baseline, merge_reports
from dangzero_cli.runs.baseline import load_baseline
from dangzero_cli.runs.reader import load_run
from dangzero_cli.runs.store import latest_run

FORMATS = ("text", "html", "json", "sarif", "junit")
DEFAULT_HTML_FILE = "dangzero-report.html"


@click.command("report")
@click.argument("kind", metavar="|".join(FORMATS), type=click.Choice(FORMATS, case_sensitive=False))
@click.argument("runs", metavar="[RUN]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    help=f"Where to write; - is stdout, the default but for html ({DEFAULT_HTML_FILE}).",
)
@baseline_option
def command(
    kind: str, runs: tuple[Path, ...], output: str | None, baseline: tuple[str, ...]
) -> None:
    """Write a report of the latest run, or of several merged."""
    distinct = {path.resolve(): path for path in runs or [latest_run()]}
    report = merge_reports(map(load_run, distinct.values()))
    if baseline:
        report = apply_baseline(report, set(load_baseline(baseline)))
    output = output or (DEFAULT_HTML_FILE if kind == "html" else "-")
    if output == "-":
        with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as stdout:
            _render(kind, report, stdout)
        return
    _write_file(kind, report, Path(output))
    if kind == "html":
        click.echo(os.fsencode(os.path.abspath(output)))


def _write_file(kind: str, report: Report, path: Path) -> None:
    # Rendered first, so that a failure leaves an older report as it was.
    document = io.StringIO()
    _render(kind, report, document)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(document.getvalue(), encoding="utf-8")
    except OSError as error:
        message = f"cannot write {path}: {error.strerror}"
        raise DangzeroError(message, "Name another file with -o.") from error


def _render(kind: str, report: Report, out: TextIO) -> None:
    importlib.import_module(f"dangzero_cli.reporters.{kind}").render(report, out)
