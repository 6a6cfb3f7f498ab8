"""A report with every optional part, and hostile text in every string of the model.

No one program gives all of these, so the model is built here and handed to the reporters.
"""

import importlib
import io
import os
import re

import pytest

from dangzero_cli import model
from dangzero_cli.model.text import printable
from tests.reports.formats import outcome, read_json, read_junit, read_sarif
from tests.reports.pages import shown_bug, words

TEXT = "</noscript><u onclick='x' \"&\x1b\n\ufffe" + os.fsdecode(b"\xff")
SHOWN = printable(TEXT)


def stack(thread):
    source = model.Excerpt(1, (TEXT, TEXT))
    own = model.Frame(function=TEXT, file=TEXT, line=2, module=TEXT, is_user=True, source=source)
    frames = (own, own, model.Frame(module=TEXT, offset=1), model.Frame(offset=2**64 - 1))
    return model.Stack(frames=frames, thread=thread, serial=thread)


START = model.Start(
    cwd=TEXT, executable=TEXT, switches=(f"G_SLICE={TEXT}",), stdin="file", stdin_path=TEXT
)
PROCESS = model.Process(pid=1, program=TEXT, command=(TEXT,), cwd=TEXT, start=START)
FINDING = model.Finding(
    kind="use-after-free",
    access="syscall",
    bug="0123456789abcdef",
    fingerprint="0123456789abcdef",
    object=model.HeapObject(size=100, offset=-16, pool=TEXT),
    stacks=model.Stacks(access=stack(3), free=stack(2), alloc=stack(1)),
    parting=model.Parting(1, 1),
    holders=(
        *(model.Holder(kind="global", name=f"{TEXT}{n}", points_to=n) for n in range(8)),
        model.Holder(kind="heap", size=8, offset=0, alloc=stack(1)),
        model.Holder(kind="register", name=TEXT, thread=1),
    ),
    holders_total=50,
    overrun_of=model.Overrun(size=64, offset=4160, alloc=stack(1)),
    core=TEXT,
    processes=(PROCESS, PROCESS),
    symbol_hints=(TEXT,),
)
RUN = model.Run(
    command=(TEXT,),
    cwd=TEXT,
    flags=(TEXT,),
    directory=TEXT,
    complete=False,
    warnings=tuple(f"{TEXT}{n}" for n in range(6)),
    crashes=(model.Crash(signal=11, address=0, stack=stack(1), process=PROCESS),),
    suppressed={TEXT: 2},
    lost_findings=1,
)


def rendered(kind):
    out = io.StringIO()
    report = model.Report(runs=(RUN,), findings=(FINDING,))
    importlib.import_module(f"dangzero_cli.reporters.{kind}").render(report, out)
    return out.getvalue().encode("utf-8")


@pytest.mark.parametrize("kind", ["text", "html", "sarif", "junit"])
def test_nothing_unprintable_is_left(kind):
    assert not re.search(rb"\x1b|\\u001b|\xef\xbf\xbe|\\udc", rendered(kind))


def test_json():
    assert read_json(rendered("json"))["findings"][0]["overrun_of"]["offset"] == 4160


def test_sarif():
    (result,) = read_sarif(rendered("sarif"))["results"]
    assert "could also be an overrun" in result["message"]["text"]
    assert "overrun" in result["relatedLocations"][-1]["message"]["text"]


def test_junit():
    assert [outcome(case) for case in read_junit(rendered("junit"))] == ["Failure", "Error"]


def test_html(open_page):
    page = open_page(rendered("html"))
    bug = shown_bug(page)
    assert page.locator("u, [onclick]").count() == 0
    assert "incomplete" in words(page.locator(".verdict .tag"))
    assert page.locator("#warnings li").all_text_contents() == [f"{SHOWN}{n}" for n in range(6)]
    assert bug.locator(".thread").count() == 3
    assert f"from pool {SHOWN}; touched 16 bytes before" in bug.locator(".object p").inner_text()
    assert "could also be an overrun, at offset 4160" in bug.locator(".remark").first.inner_text()
    assert "may have been overrun" in bug.locator(".stack h3").last.inner_text()
    assert "40 more pointers not listed" in bug.locator(".holders").inner_text()
