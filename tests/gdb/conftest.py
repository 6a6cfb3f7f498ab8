"""Fixtures for the GDB tests."""

import pytest

from tests.support.conda import conda_environment


@pytest.fixture(scope="session")
def new_gdb():
    """A GDB that has DAP, with the oldest Python in which the extension must run."""
    return conda_environment("gdb=16.3", "python=3.9") / "bin/gdb"
