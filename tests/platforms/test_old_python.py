"""Python 3.9: too old for the CLI, and enough for the GDB extension."""

import os
import sys

from tests.gdb.driver import at, debug, program
from tests.platforms.support import call, copy_of_the_sources, old_gdb


def test_make_names_a_python_that_is_too_old_and_takes_another(tmp_path):
    source, old = copy_of_the_sources(tmp_path / "source"), old_gdb() / "python3.9"
    call(old, "-m", "venv", "--without-pip", source / ".venv")

    refusal = call("make", f"PYTHON={old}", cwd=source, status=2)
    call("make", f"PYTHON={sys.executable}", ".venv/.installed", cwd=source)

    assert "needs Python 3.11 or later" in refusal
    assert "make PYTHON=" in refusal
    assert "dangzero" in call(source / ".venv/bin/dangzero", "--version")


def test_the_extension_works_in_a_gdb_with_python_3_9(dangzero):
    path = {"PATH": f"{old_gdb()}:{os.environ['PATH']}"}
    commands = ["dz object account", "dz holders account", "dz heap", "dz rerun free"]

    outputs = debug(dangzero, program("stops.c"), "use_after_free", commands=commands, env=path)

    stop, history, holders, *_ = outputs
    assert "It reads `account->balance`" in stop
    assert at("stops.c", "FREE") in history
    assert "account" in holders
    assert not any("Python Exception" in output or "Traceback" in output for output in outputs)
    assert "with Python 3.9, loads the extension" in dangzero("doctor", env=path).stdout
