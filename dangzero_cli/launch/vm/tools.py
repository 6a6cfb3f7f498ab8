"""The programs and headers that the guest needs on the host, and their Debian packages."""

import shutil
import subprocess
from collections.abc import Mapping

from dangzero_cli.errors import DangzeroError

QEMU = "qemu-system-x86_64"

TO_BOOT = {QEMU: "qemu-system-x86", "setpriv": "util-linux"}
TO_BUILD_INIT = {"gcc": "build-essential", "cpio": "cpio"}
TO_BUILD_KERNEL = TO_BUILD_INIT | {
    "make": "make",
    "patch": "patch",
    "tar": "tar",
    "xz": "xz-utils",
    "flex": "flex",
    "bison": "bison",
    "bc": "bc",
    "objcopy": "binutils",
    "gelf.h": "libelf-dev",
}


def require(tools: Mapping[str, str], purpose: str) -> None:
    """Raise an error that names every missing tool, and the command that installs them all."""
    missing = [tool for tool in tools if not _is_installed(tool)]
    if missing:
        packages = " ".join(sorted({tools[tool] for tool in missing}))
        raise DangzeroError(
            f"{purpose} needs {', '.join(missing)}",
            f"On Debian or Ubuntu: sudo apt-get install {packages}",
        )


def _is_installed(tool: str) -> bool:
    if not tool.endswith(".h"):
        return shutil.which(tool) is not None
    if not shutil.which("gcc"):
        return False
    command = ["gcc", "-E", "-include", tool, "-xc", "/dev/null"]
    return subprocess.run(command, capture_output=True).returncode == 0
