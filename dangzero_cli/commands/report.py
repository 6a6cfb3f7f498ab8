"""`dangzero report`."""

import importlib
import io
import os
from pathlib import Path

import click

from dangzero_cli.commands.options import baseline_option
from dangzero_cli.errors import DangzeroError
from dangzero_cli.model.merge import apply_baseline, merge_reports
from dangzero_cli.runs.baseline import load_baseline
from dangzero_cli.runs.reader import load_run
from dangzero_cli.runs.store import latest_run

FORMATS = ("text", "html", "json", "sarif", "junit")
DEFAULT_HTML_FILE = "dangzero-report.html"
_STDOUT = 1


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
    # Rendered first, so that a failure leaves an older report as it was.
    document = _Document(is_terminal=output == "-" and os.isatty(_STDOUT))
    importlib.import_module(f"dangzero_cli.reporters.{kind}").render(report, document)
    _write(document.getvalue(), output)
    if kind == "html" and output != "-":
        click.echo(os.fsencode(os.path.abspath(output)))


class _Document(io.StringIO):
    """A report on its way to a file or a terminal."""

    def __init__(self, *, is_terminal: bool) -> None:
        super().__init__()
        self._is_terminal = is_terminal

    def isatty(self) -> bool:
        return self._is_terminal


def _write(text: str, output: str) -> None:
    try:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        with open(
            _STDOUT if output == "-" else output, "w", encoding="utf-8", closefd=output != "-"
        ) as file:
            file.write(text)
    except BrokenPipeError:
        pass  # As in `report text | head`: the reader has what it wants.
    except OSError as error:
        message = f"cannot write {'stdout' if output == '-' else output}: {error.strerror}"
        raise DangzeroError(message, "Name another file with -o.") from error
