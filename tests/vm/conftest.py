"""Fixtures for the guest's tests."""

import pytest

from tests.vm.support import Guest


@pytest.fixture
def kml(dangzero, guest):
    """`dangzero run --backend kml`, working in `tmp_path`."""
    return Guest(dangzero)


@pytest.fixture
def outside(tmp_path_factory):
    """A directory of the host that is not within the working directory."""
    return tmp_path_factory.mktemp("outside")
