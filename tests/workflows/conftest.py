"""`dangzero-valgrind`, and a program for it to check."""

import os
import subprocess

import pytest

from tests.support import compile_program
from tests.workflows.memcheck import DEFECTS, FRONT


@pytest.fixture(scope="session")
def defects():
    return compile_program(DEFECTS)


@pytest.fixture
def call(dangzero, tmp_path):
    """Runs a command in `tmp_path`, where no options of the user's reach Valgrind or the front."""
    base = dangzero.environment | {"HOME": str(tmp_path / "home"), "VALGRIND_OPTS": ""}

    def run(*command, env=None, **options):
        defaults = {"cwd": tmp_path, "stdin": subprocess.DEVNULL, "timeout": 300}
        return subprocess.run(
            list(map(os.fspath, command)),
            env=base | (env or {}),
            capture_output=True,
            errors="replace",
            **defaults | options,
        )

    return run


@pytest.fixture
def front(call):
    return lambda *arguments, **options: call(FRONT, *arguments, **options)
