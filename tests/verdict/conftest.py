"""Fixtures for the runtime's tests."""

from tests.native.settings import setting  # noqa: F401
