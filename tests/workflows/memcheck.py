"""Reading Memcheck's logs, whoever wrote them."""

import re
from pathlib import Path

from tests.support import DANGZERO

PROGRAMS = Path(__file__).parent / "programs"
DEFECTS = PROGRAMS / "defects.cpp"
FRONT = DANGZERO.with_name("dangzero-valgrind")
# Valgrind starts several times faster without these, and finds the same.
VALGRIND = ("valgrind", "--undef-value-errors=no", "--read-inline-info=no")


def lines(log):
    """Without their prefixes, and with every address and library alike."""
    said = re.findall(r"^==\d+== (.*)", unsized(log), re.MULTILINE)
    return [re.sub(r" \(in .*\)$", "", re.sub(r"0x[0-9A-Fa-f]+", "0x", line)) for line in said]


def pids(log):
    return {int(pid) for pid in re.findall(r"^==(\d+)==", log, re.MULTILINE)}


def unsized(text):
    """Our stacks do not tell a sized delete from a plain one."""
    return text.replace("(void*, unsigned long)", "(void*)")
