"""What works on this machine, and the cure for what does not."""

import os
import platform
import re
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
    "uffd": "It needs Linux 6.6, and in Docker: --security-opt seccomp=unconfined",
    "mprotect": "Lift `ulimit -v`, and use glibc 2.34 or later on x86-64.",
}
# With mprotect each freed object can split a mapping, so the default of 65,530 is soon used up.
_ROOMY_MAP_COUNT = 1 << 20
_FIRST_KERNEL_WITH_UFFD = (6, 6)
_KERNEL_LOG = (
    "When mappings run short, uffd poisons the oldest freed pages. The kernel logs an access to\n"
    'one as "MCE: Killing ... due to hardware memory corruption", though the hardware is sound.\n'
    "If that would page an operator, use --revoke mprotect."
)
_GDB_TIMEOUT_SECONDS = 60


class Check(NamedTuple):
    """One line of the diagnosis."""

    ok: bool
    what: str
    cure: str | None = None
    note: str | None = None  # shown even if it is ok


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
        note = _KERNEL_LOG if chosen and mechanism == "uffd" else None
        what = f"--revoke {mechanism}: caught a use-after-free{chosen}"
        checks.append(Check(True, what, note=note))
    return checks


def check_limits(*, only_mprotect: bool) -> Iterator[Check]:
    """The limits that lower coverage, and the place for runs."""
    count = int(Path("/proc/sys/vm/max_map_count").read_text())
    yield Check(
        count >= _ROOMY_MAP_COUNT or not only_mprotect,
        f"vm.max_map_count is {count:,}",
        f"In a large heap, mprotect reopens the oldest freed objects.\n{_mappings_cure()}",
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


def _mappings_cure() -> str:
    """Only asked for where uffd fails, so on a kernel that has it, a container refuses it."""
    setting = f"sudo sysctl vm.max_map_count={_ROOMY_MAP_COUNT}"
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if kernel >= _FIRST_KERNEL_WITH_UFFD:
        return f"Allow userfaultfd, as above, or on the container's host: {setting}"
    if os.statvfs("/proc/sys").f_flag & os.ST_RDONLY:
        return f"On the container's host: {setting}"
    return setting


def check_gdb() -> Check:
    """Whether GDB is here, and the extension loads in its Python."""
    install = "sudo apt-get install gdb"
    if not shutil.which("gdb"):
        return Check(False, "gdb is not installed", install)
    versions = "python import gdb, sys; print('versions', gdb.VERSION, sys.version)"
    script = str(resources.GDB_DIRECTORY / "dangzero-gdb.py")
    try:
        answer = subprocess.run(
            ["gdb", "-nx", "-batch", "-ex", versions, "-x", script, "-ex", "help dz why"],
            capture_output=True,
            errors="replace",
            timeout=_GDB_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Check(False, "gdb does not answer", install)
    found = re.match(r"versions (.+?) (\d+\.\d+)\.", answer.stdout)
    if not found:
        return Check(False, "gdb has no Python", f"{install} (not gdb-minimal)")
    what = f"gdb {found[1]}, with Python {found[2]}"
    if answer.returncode:
        cure = "It needs Python 3.9 or later in GDB. If that is so, install dangzero again."
        return Check(False, f"{what}, cannot load the extension", f"{answer.stderr}{cure}")
    return Check(True, f"{what}, loads the extension in {resources.GDB_DIRECTORY}")


def check_guest() -> list[Check]:
    """The guest's tools and its kernel."""
    from dangzero_cli.launch.vm import diagnose

    return [Check(*answer) for answer in diagnose()]
