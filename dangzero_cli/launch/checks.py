"""What works on this machine, and the cure for what does not."""

import os
import resource
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dangzero_cli import resources
from dangzero_cli.launch.probe import try_mechanism
from dangzero_cli.runs.store import state_directory

_MECHANISM_CURES = {
    "guard": "Guard regions on shared memory need Linux 6.15.",
    "uffd": "It needs Linux 6.6, and in a container a seccomp profile that allows userfaultfd.",
    "mprotect": "Lift `ulimit -v`, and use glibc 2.35 or later on x86-64.",
}
# With mprotect each freed object can split a mapping, so the default of 65,530 is soon used up.
_ROOMY_MAP_COUNT = 1 << 20
_GDB_TIMEOUT_SECONDS = 60


class Check(NamedTuple):
    """One line of the diagnosis."""

    ok: bool
    what: str
    cure: str | None = None


def check_mechanisms() -> list[Check]:
    """Try each of the host's mechanisms. The host backend works if any does."""
    checks: list[Check] = []
    for mechanism, cure in _MECHANISM_CURES.items():
        if failure := try_mechanism(mechanism):
            checks.append(
                Check(
                    False,
                    f"--revoke {mechanism}: {failure.reason}",
                    None if failure.supported else cure,
                )
            )
            continue
        chosen = "" if any(check.ok for check in checks) else " (auto picks this)"
        checks.append(Check(True, f"--revoke {mechanism}: caught a use-after-free{chosen}"))
    return checks


def check_limits(*, only_mprotect: bool) -> Iterator[Check]:
    """The limits that lower coverage, and the place for runs."""
    count = int(Path("/proc/sys/vm/max_map_count").read_text())
    yield Check(
        count >= _ROOMY_MAP_COUNT or not only_mprotect,
        f"vm.max_map_count is {count:,}",
        f"For large heaps under mprotect: sudo sysctl vm.max_map_count={_ROOMY_MAP_COUNT}",
    )
    unlimited = resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY
    yield Check(
        unlimited,
        f"address space is {'unlimited' if unlimited else 'limited'}",
        "Each object is charged a page: ulimit -v unlimited",
    )
    state = state_directory()
    existing = next(path for path in (state, *state.parents) if os.path.exists(path))
    yield Check(
        os.path.isdir(existing) and os.access(existing, os.W_OK),
        f"runs are kept in {state}",
        "It cannot be written: set XDG_STATE_HOME, or use --out.",
    )


def check_gdb() -> Check:
    """Whether GDB is here, with the Python that the extension runs in."""
    install = "sudo apt-get install gdb"
    if not shutil.which("gdb"):
        return Check(False, "gdb is not installed", install)
    script = "python import gdb; print('version', gdb.VERSION)"
    try:
        answer = subprocess.run(
            ["gdb", "-nx", "-batch", "-ex", script],
            capture_output=True,
            text=True,
            timeout=_GDB_TIMEOUT_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired:
        return Check(False, "gdb does not answer", install)
    if not answer.startswith("version "):
        return Check(False, "gdb has no Python", f"{install} (not gdb-minimal)")
    return Check(
        True, f"gdb {answer.split()[1]}, with Python; extension in {resources.GDB_DIRECTORY}"
    )


def check_guest() -> list[Check]:
    """The guest's tools and its kernel."""
    from dangzero_cli.launch.vm import diagnose

    return [Check(*answer) for answer in diagnose()]
