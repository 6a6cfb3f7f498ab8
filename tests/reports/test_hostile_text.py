"""The program's text stays text: markup, control characters and bytes that are not UTF-8."""

import os
import re
import subprocess
from urllib.parse import unquote_to_bytes

import pytest

from tests.reports.formats import read_json, read_junit, read_sarif, written
from tests.reports.pages import command, listed, shown_bug
from tests.support import DANGZERO, Dangzero

MARKUP = "<img src=x onerror=alert(1)>]]>&amp;'[bold]{0}[a](1)"
CONTROLS = "\x1b[31m\x07\x7f\u202e"
STRAY = os.fsdecode(b"\xff\xc3")
NAME = f"{MARKUP}{CONTROLS}{STRAY}é"
SHOWN = rf"{MARKUP}\x1b[31m\x07\x7f\xe2\x80\xae\xff\xc3é"
CLOSERS = '"</noscript></script></pre></style><script>alert(1)</script><!--'
ARGUMENT = f"{CLOSERS}{NAME}\r\n$(exit 1)\\"
RAW_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")

SOURCE = f"""#include <stdlib.h>
char *holder;
int main(void)
{{
    holder = malloc(8);
    free(holder);
    return holder[0]; // {CLOSERS}{NAME}
}}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The directory, the source, the program, an argument and a variable all bear the name."""
    folder = tmp_path_factory.mktemp("hostile") / NAME
    (folder / ".git").mkdir(parents=True)
    (folder / f"{NAME}.c").write_bytes(os.fsencode(SOURCE))
    subprocess.run(["gcc", "-g", "-w", f"{NAME}.c", "-o", NAME], cwd=folder, check=True)
    # The same program without debug information, whose function has the name too.
    renames = [f"--redefine-sym={old}={old}{NAME.replace('=', '')}" for old in ("main", "holder")]
    subprocess.run(["objcopy", "-g", *renames, NAME, "renamed"], cwd=folder, check=True)
    script = '"$0" "$1"; ./renamed'
    result = Dangzero(folder).run("sh", "-c", script, f"./{NAME}", ARGUMENT)
    assert len(result.findings) == 2, result
    return result


def document(run, kind):
    return written(run.cli, kind, run.directory)


@pytest.mark.parametrize("kind", ["text", "html", "json", "sarif", "junit"])
def test_no_control_character_or_stray_byte_is_written(run, kind):
    text = document(run, kind).decode("utf-8")
    assert not RAW_CONTROL.search(text.replace("\x7f", "") if kind == "json" else text)
    assert "\\udc" not in text


def test_text(run):
    text = document(run, "text").decode()
    assert f"{SHOWN}.c:7" in text
    assert f"// {CLOSERS}{SHOWN}" in text


def test_json(run):
    frame = read_json(document(run, "json"))["findings"][0]["stacks"]["access"][0]
    assert frame["file"].endswith(rf"/{MARKUP}{CONTROLS}\xff\xc3é.c")


def test_junit(run):
    with_source, renamed, _ = read_junit(document(run, "junit"))
    assert f"// {CLOSERS}{SHOWN}" in with_source.result[0].text
    assert f"main{SHOWN.replace('=', '')}" in renamed.name


def test_sarif(run):
    with_source, renamed = read_sarif(document(run, "sarif"))["results"]
    physical = with_source["locations"][0]["physicalLocation"]
    assert unquote_to_bytes(physical["artifactLocation"]["uri"]) == os.fsencode(f"{NAME}.c")
    assert physical["region"]["snippet"]["text"].endswith(f"// {CLOSERS}{SHOWN}")
    # In a message, neither a placeholder nor a link.
    assert r"\[bold\]{{0}}\[a\](1)" in renamed["message"]["text"]


@pytest.mark.parametrize("scripts", [True, False])
def test_html(run, open_page, scripts):
    page = open_page(document(run, "html"), java_script_enabled=scripts)
    assert listed(page) == ["main", f"main{SHOWN.replace('=', '')}"]
    assert page.locator(".line.here").first.inner_text().strip().endswith(f"// {CLOSERS}{SHOWN}")
    assert CLOSERS in page.inner_text(".subject")
    page.locator(".row").last.click()
    page.wait_for_selector(".holders :text('global holder<img')")
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 1


def test_html_filters_by_such_a_name(run, open_page):
    page = open_page(document(run, "html"))
    page.select_option("[data-filter=program]", SHOWN)
    page.fill("#search", "</noscript>")
    assert listed(page) == ["main"]


def test_the_command_to_reproduce_gives_the_same_bytes(run, open_page, dangzero):
    script = command(shown_bug(open_page(document(run, "html"))), "Reproduce")
    environment = dangzero.environment | {"PATH": f"{DANGZERO.parent}:{os.environ['PATH']}"}
    assert subprocess.run(["bash", "-ec", script], env=environment).returncode == 66
    again, first = (each["findings"][0]["processes"][0] for each in (dangzero.report(), run.report))
    assert (again["cwd"], again["command"]) == (first["cwd"], first["command"])
