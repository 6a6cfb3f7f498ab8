"""Real servers answer correctly, with no finding, in every mode."""

import os
import signal
from contextlib import suppress

import pytest

from tests.native.cases import FINDING_STATUS
from tests.native.settings import BOUNDS, HARDEN, HOST, KEEP_GOING, REVOKE, SAMPLE, SURVIVE, on
from tests.real.planting import assert_planted_bug_found, with_planted_bug
from tests.real.servers import TIMEOUT, Memcached, Nginx, Redis, free_port, is_listening
from tests.support import wait_until


@pytest.fixture(params=[Nginx, Redis, Memcached])
def server(request, tmp_path):
    return request.param(tmp_path, free_port())


def serve(dangzero, setting, server, command):
    """Start the server, use it, and stop it as a service manager would. Return the report."""
    directory = dangzero.new_run_directory()
    arguments = ("run", "--out", directory, *setting.options, *command)
    process = dangzero.start(*arguments, env=setting.variables, start_new_session=True)
    try:
        wait_until(lambda: process.poll() is not None or is_listening(server.port))
        server.use()
        process.terminate()
        process.wait(TIMEOUT)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    return dangzero.report(directory)


@on(*REVOKE.values(), HOST.reclaiming(1000), HARDEN, SURVIVE, SAMPLE, *BOUNDS)
def test_it_serves_as_it_does_natively(dangzero, setting, server):
    report = serve(dangzero, setting, server, server.command)
    (run,) = report["runs"]
    assert (run["exit"], report["findings"], run["crashes"]) == (0, [], [])
    assert run["coverage"]["objects"] > 50
    if setting.mechanism == HOST.mechanism:
        assert run["coverage"]["protected"] == run["coverage"]["objects"]


def test_a_bug_planted_in_a_worker_is_found(dangzero, server):
    report = serve(dangzero, KEEP_GOING, server, with_planted_bug(server.command))
    assert report["runs"][0]["exit"] == FINDING_STATUS
    assert_planted_bug_found(report["findings"])
