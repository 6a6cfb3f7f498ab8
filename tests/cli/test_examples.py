"""Each example shows the bug that it says it does."""

import re
import shutil

import pytest

from tests.native.cases import MARKS
from tests.support import ROOT, compile_program, marked_lines, site


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("session_timeout.c", "use-after-free: read at offset 8 of a 24-byte object"),
        ("growing_buffer.c", "write at offset 0 of a 3-byte object that realloc had freed"),
        ("error_path.c", "double-free: free of an 8-byte object that was already freed"),
        ("closing_dialog.cpp", "use-after-free: read at offset 32 of a 40-byte object"),
    ],
)
def test_example(dangzero, name, sentence):
    source = ROOT / "examples" / name

    result = dangzero.run(compile_program(source))

    assert sentence in result.stderr
    lines = {
        mark: site(result.finding["stacks"][role], source)["line"] for role, mark in MARKS.items()
    }
    assert lines == marked_lines(source)


def test_the_quick_start_shows_what_really_happens(dangzero, tmp_path):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "docs/quick-start.md").read_text(), re.S)[1]
    shutil.copy(compile_program(ROOT / "examples/session_timeout.c"), tmp_path / "server")

    def steady(text):
        return re.sub(r"pid \d+|  (register|stack of) .*\n", "", text)

    assert steady(dangzero("run", "./server").stderr) == steady(shown)
