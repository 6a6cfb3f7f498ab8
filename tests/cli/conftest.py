"""Fixtures of the CLI's tests."""

import shutil
import tempfile
from pathlib import Path

import pytest

from tests.cli.common import BUGS
from tests.support import compile_program


@pytest.fixture(scope="session")
def bugs():
    """programs/bugs.c, built."""
    return compile_program(BUGS)


@pytest.fixture
def public_path():
    """A directory that every user can enter, unlike `tmp_path`."""
    path = Path(tempfile.mkdtemp(dir="/tmp"))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)
