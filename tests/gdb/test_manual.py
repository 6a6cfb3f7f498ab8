"""The walk-through in docs/gdb.md, typed at a terminal."""

import os
import pty
import re
import shutil
import subprocess
import termios

from tests.support import ROOT

MANUAL = (ROOT / "docs/gdb.md").read_text()
PROMPT = "(gdb) "


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def shell(dangzero, line):
    assert line.startswith("$ ")
    subprocess.run(line[2:], shell=True, check=True, cwd=dangzero.cwd)


def read_to_prompt(terminal):
    seen = b""
    while not seen.endswith(PROMPT.encode()):
        seen += os.read(terminal, 4096)
    return seen.decode().replace("\r\n", "\n")


def assert_shows(printed, documented):
    """`...` stands for any lines, and addresses may differ."""
    pattern = re.sub(r"0x[0-9a-f]+", "0x[0-9a-f]+", re.escape(documented))
    assert re.search(pattern.replace(re.escape("...\n"), r"(.*\n)*"), printed), printed


def test_the_walk_through_is_true_and_its_fix_works(dangzero):
    source = shutil.copy(ROOT / "examples/session_timeout.c", dangzero.cwd)
    build, start, transcript = "".join(blocks("console")).split("\n", 2)
    shell(dangzero, build)
    opening, *exchanges = transcript.split(PROMPT)

    terminal, gdbs_side = pty.openpty()
    termios.tcsetwinsize(terminal, (500, 200))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), gdbs_side)
    environment = {"TERM": "dumb", "HOME": str(dangzero.cwd)}
    gdb = dangzero.start(*start.split()[2:], env=environment, start_new_session=True, **streams)
    os.close(gdbs_side)
    try:
        assert_shows(read_to_prompt(terminal), opening)
        for exchange in exchanges:
            os.write(terminal, exchange.splitlines(keepends=True)[0].encode())
            assert_shows(read_to_prompt(terminal), exchange)
    finally:
        gdb.terminate()
        gdb.wait()
        os.close(terminal)

    with open(source) as file:
        text = file.read()
    for change in blocks("diff"):
        lines = change.splitlines(keepends=True)
        old, new = ("".join(each[1:] for each in lines if each[0] != sign) for sign in "+-")
        assert old in text
        text = text.replace(old, new)
    with open(source, "w") as file:
        file.write(text)
    shell(dangzero, build)
    assert dangzero.run(start.split()[3]).status == 0
