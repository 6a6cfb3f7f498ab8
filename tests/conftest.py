"""Fixtures for every test folder."""

import signal

import pytest

pytest.register_assert_rewrite(
    "tests.support", "tests.native.batch", "tests.native.cases", "tests.reports.formats"
)

from tests.support import Dangzero  # noqa: E402


def pytest_configure():
    """A background job, or nohup, ignores signals that the tests' programs must get."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("SIGHUP", "SIGQUIT", "SIGTSTP", "SIGTTIN", "SIGTTOU"):
        signal.signal(signal.Signals[name], signal.SIG_DFL)


@pytest.fixture
def dangzero(tmp_path):
    """The installed CLI, working in `tmp_path`."""
    return Dangzero(tmp_path)


@pytest.fixture(scope="session")
def guest(tmp_path_factory):
    """The guest's kernel, built unless it is in the cache."""
    result = Dangzero(tmp_path_factory.mktemp("guest"))("vm", "build", timeout=None)
    assert result.status == 0, result


@pytest.fixture(params=["host", "kml"])
def backend(request):
    """Runs the test once for each value of `--backend`."""
    if request.param == "kml":
        request.getfixturevalue("guest")
    return request.param
