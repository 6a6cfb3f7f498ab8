"""The manylinux wheel, built once for all the workers of a test run."""

import fcntl

import pytest

from tests.platforms.support import call
from tests.support import ROOT


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "wheel"
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(folder.glob("*.whl")):
            call(ROOT / ".ci/wheel", folder)
    (built,) = folder.glob("dangzero-*-py3-none-manylinux_2_34_x86_64.whl")
    return built
