"""The report as one HTML file that needs no network."""

import base64
import hashlib
import os
from datetime import UTC, datetime
from importlib.resources import files
from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dangzero_cli import suppressions
from dangzero_cli.common import calls
from dangzero_cli.common.short_names import bare_name
from dangzero_cli.model import explain, recipes, verdict
from dangzero_cli.model.report import Report
from dangzero_cli.model.text import plural, printable, shell_command
from dangzero_cli.reporters.html import bugs, layout, source, summary, timeline


def render(report: Report, out: TextIO) -> None:
    """Write the page: the verdict, the coverage, and each distinct bug."""
    script = _asset("page.js")
    groups = bugs.grouped(report)
    listed = [bug for group in groups for bug in group]
    environment = _environment()
    environment.globals.update(report=report, also_hidden=bugs.Twins(listed).of)
    page = environment.get_template("page.html")
    out.writelines(
        page.generate(
            bugs=listed,
            groups=groups,
            filters=bugs.filters(listed),
            style=_asset("page.css") + _asset("bug.css") + _asset("media.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def _asset(name: str) -> Markup:
    return Markup((files(__name__) / "assets" / name).read_text(encoding="utf-8"))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        explain=explain,
        verdict=verdict,
        recipes=recipes,
        calls=calls,
        summary=summary,
        source=source,
        timeline=timeline.draw,
        layout=layout.draw,
        suppression=suppressions.generate,
    )
    environment.filters.update(
        holder=explain.holder,
        bare=bare_name,
        plural=plural,
        shell=shell_command,
        basename=os.path.basename,
        number="{:,}".format,
        percent="{:.4g}%".format,
        sentence=lambda text: text[:1].upper() + text[1:],
        date=lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC",
    )
    return environment


def _as_text(value: object) -> object:
    """Runs on every value in a template, so that none can forget it."""
    return printable(value) if type(value) is str else value
