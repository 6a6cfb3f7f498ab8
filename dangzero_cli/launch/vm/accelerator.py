"""Choosing between KVM and emulation."""

import contextlib
import os
import re
from pathlib import Path

from dangzero_cli.launch.vm import cache

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def why_not_kvm(wish: str) -> str | None:
    """The reason to emulate, or None if KVM is worth a try."""
    if wish != "auto":
        return "DANGZERO_VM_ACCEL=tcg" if wish == "tcg" else None
    # In some virtual machines /dev/kvm opens, and its guests hang.
    if not re.search(r"^flags.*\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
        return "the processor offers no hardware virtualisation"
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return "/dev/kvm is missing or not yours to use (join the group kvm)"
    if _failure_mark().exists():
        return "a guest did not come up under KVM (`dangzero vm clean` forgets that)"
    return None


def remember_kvm_failure() -> None:
    """Spare later runs the wait, until the host boots again."""
    with contextlib.suppress(OSError):
        _failure_mark().touch()


def _failure_mark() -> Path:
    return cache.directory() / f"kvm-failed-{BOOT_ID.read_text().strip()}"
