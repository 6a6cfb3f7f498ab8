"""The terminal and GDB use the same words for a finding."""

import re

import pytest

from tests.gdb.driver import debug
from tests.support import ROOT, compile_program

PROGRAMS = ROOT / "tests/programs"


def outline(text):
    """The headline, each stack's verb and thread, and the source lines that were chosen."""
    headline = re.search(r"dangzero: ([a-z-]+: .*?)(?: \(.*, pid \d+\))?$", text, re.MULTILINE)[1]
    headings = re.findall(r"^[A-Z][a-z ]+ in thread \d+", text, re.MULTILINE)
    return headline, headings, set(re.findall(r"^ +\d+ \| .*", text, re.MULTILINE))


@pytest.mark.parametrize(
    "source",
    [
        "detect/realloc_same_size.c",
        "detect/realloc_of_freed.c",
        "detect/free_interior.c",
        "detect/free_stack.c",
        "detect/virtual_call.cpp",
    ],
)
def test_the_words_and_the_chosen_lines_are_the_same(dangzero, source):
    program = compile_program(PROGRAMS / source)

    in_terminal = outline(dangzero.run(program).stderr)

    assert all(in_terminal)
    assert outline(debug(dangzero, program)[0]) == in_terminal
