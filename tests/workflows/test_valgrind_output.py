"""The front's text and XML, beside Valgrind's own for the same program."""

import os
import re
from xml.etree import ElementTree

import pytest

from tests.support import marked_line
from tests.workflows.memcheck import DEFECTS, VALGRIND, lines, unsized

ALL_LEAKS = ("--leak-check=full", "--show-leak-kinds=all")
EXACT = ("read", "often", "write", "double-free", "invalid-free", "mismatch", "leaks", "inner")
# We see these at another instruction than Valgrind does.
ELSEWHERE = ("overrun", "underrun", "strcpy", "syscall", "thread")


def said(log):
    """From the first error on, without our own words and Valgrind's advice."""
    rest = [line for line in lines(log) if not re.match(r" ?dangzero|For lists of", line)]
    return rest[rest.index("") + 1 :]


def without_heuristics(log):
    return [line for line in log if not re.search(r"heuristic|^ {20,}\w+ *: .* blocks", line)]


def test_the_text_is_memcheck_s_line_for_line(call, front, defects):
    arguments = (*ALL_LEAKS, defects, *EXACT)
    theirs, ours = call(*VALGRIND, *arguments), front(*arguments)
    assert said(ours.stderr) == without_heuristics(said(theirs.stderr))
    assert "ERROR SUMMARY: 11 errors from 9 contexts (suppressed: 0 from 0)" in ours.stderr
    assert "dangzero" in lines(ours.stderr)[0]
    assert ours.returncode == 0


def test_what_we_see_elsewhere_has_the_same_headline_and_address(call, front, defects):
    def headlines(result):
        return [x for x in lines(result.stderr) if re.match(r"Invalid|Syscall|Thread| Addr", x)]

    ours = headlines(front("-q", defects, *ELSEWHERE))
    assert ours == headlines(call(*VALGRIND, "-q", defects, *ELSEWHERE))
    assert len(ours) == 11


def shape(element):
    """Every tag in order, with the text of those that do not depend on the tool."""
    varies = ("ip", "obj", "dir", "time", "pid", "ppid", "unique", "line", "exe", "arg", "count")
    if element.tag in ("preamble", "vargv", "sname", "rawtext", "errorcounts"):
        return element.tag
    text = re.sub(r"0x\w+", "0x", unsized(element.text or "")).strip()
    children = [each for each in element if not (each.text or "").startswith("dangzero")]
    return element.tag, "" if element.tag in varies else text, [shape(each) for each in children]


def test_the_xml_is_memcheck_s_element_for_element(call, front, defects, tmp_path):
    arguments = ("--xml=yes", *ALL_LEAKS, defects, *EXACT)
    call(*VALGRIND, "--xml-file=theirs.xml", *arguments)
    result = front("--xml-file=ours.xml", *arguments)
    ours, theirs = (ElementTree.parse(tmp_path / f"{x}.xml").getroot() for x in ("ours", "theirs"))
    assert shape(ours) == shape(theirs)
    assert ours.findtext("error/stack/frame/line") == str(marked_line(DEFECTS, "READ"))
    counts = [sorted(x.text for x in each.iterfind("*/pair/count")) for each in (ours, theirs)]
    assert counts[0] == counts[1]
    assert "Invalid read" not in result.stderr


def test_the_xml_of_a_crash_a_child_and_hostile_text_is_one_document(front, defects, tmp_path):
    hostile = os.fsdecode(b"</arg>]]>&\x1b\xff")
    options = ("--xml=yes", "--xml-file=%q{NAME}.xml", "--gen-suppressions=all")
    front(*options, defects, hostile, "child", "crash", env={"NAME": "log"})
    root = ElementTree.parse(tmp_path / "log.xml").getroot()
    assert root.findtext("args/argv/arg") == r"</arg>]]>&\x1b\xff"
    assert root.findtext("logfilequalifier/value") == "log"
    assert [each.text for each in root.iterfind("error/what")] == [
        "Invalid read of size 4",
        "Invalid write of size 2",
    ]
    assert root.findtext("error/suppression/skind") == "Memcheck:Addr4"
    assert root.findtext("fatal_signal/signame") == "SIGSEGV"


@pytest.mark.parametrize("ending", ["", "_exit"])
def test_what_the_libraries_keep_is_left_out(front, defects, ending):
    result = front(*ALL_LEAKS, defects, "libraries", ending)
    assert "All heap blocks were freed -- no leaks are possible" in result.stderr
    assert result.stdout.count("buffered") == 0


def test_generated_suppressions_work_in_both_tools(call, front, defects, tmp_path):
    arguments = (*ALL_LEAKS, "--errors-for-leak-kinds=all", defects, *EXACT)
    log = front("--gen-suppressions=all", *arguments).stderr
    (tmp_path / "all.supp").write_text(re.sub(r"(?m)^==.*\n", "", log))
    options = ("--error-exitcode=9", "--suppressions=all.supp")
    theirs, ours = call(*VALGRIND, *options, *arguments), front(*options, *arguments)
    assert (theirs.returncode, ours.returncode) == (0, 0)
    assert said(ours.stderr) == without_heuristics(said(theirs.stderr))


def test_it_works_on_kml(front, defects, guest):
    result = front(*ALL_LEAKS, defects, "read", "leaks", env={"DANGZERO_BACKEND": "kml"})
    assert "Invalid read of size 4" in result.stderr
    assert "ERROR SUMMARY: 3 errors from 3 contexts" in result.stderr
