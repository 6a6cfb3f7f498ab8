"""Why a frame has no line, or may show the wrong source, and what would cure it."""

import os
import re
import subprocess
from contextlib import suppress
from functools import cache

from dangzero_cli.common.ownership import is_system_binary
from dangzero_cli.symbols import vdso
from dangzero_cli.symbols.binary import Lack

QUERY_TIMEOUT = 10  # seconds

# A run keeps the names that it found.
_AGAIN = ". Then run it again."
_REASONS = {
    Lack.FILE: "is gone or cannot be read, so its frames have no names.",
    Lack.PERMISSION: "was named by a process that is not root, so root reads it only if every "
    "user can: make it and its sources readable by all.",
    Lack.SAME_BUILD: "has changed since it ran, so its frames have no names: run it again.",
    Lack.SOUND_DEBUG_INFO: "has debug information that cannot be read: build it again.",
    Lack.SOUND_READER: "has debug information that met a bug in dangzero: please report it.",
}
# Debian and Ubuntu name a debug package PACKAGE-dbgsym, but for a few from before that rule.
_OLDER_NAMES = (
    (r"libc6|libc-bin", "libc6-dbg"),
    (r"(python3\.\d+)(-minimal)?", r"\1-dbg"),
    (r"(libpython3\.\d+)(-minimal|-stdlib)?", r"\1-dbg"),
    (r"perl|perl-base|libperl[\d.]+", "perl-debug"),
    (r"libkrb5.*|libk5crypto3|libgssapi-krb5-2", "libkrb5-dbg"),
    (r"(binutils|binutils-x86-64-linux-gnu|libbinutils|libctf0|libctf-nobfd0)", r"\1-dbg"),
    (r"(liblua5\.[134]-0|libdb5\.3|libpcre3|libxdmcp6|libxxf86vm1)", r"\1-dbg"),
    (r"libnl-(\w+-)?3-200", "libnl-3-200-dbg"),
    (r"(openjdk-\d+)-j.*", r"\1-dbg"),
)


def hint(path: str, lack: Lack) -> str | None:
    name = os.path.basename(path)
    if name == vdso.NAME:
        return None
    if lack in _REASONS:
        return f"{name} {_REASONS[lack]}"
    if not is_system_binary(path):
        return f"{name} has no debug information: build it with -g, and do not strip it{_AGAIN}"
    package = _debug_package(path)
    if package is None:
        return f"{name} has no debug information: install its debug package{_AGAIN}"
    archive = ", from the distribution's debug archive" if package.endswith("-dbgsym") else ""
    return f"{name} has no debug information: install {package}{archive}{_AGAIN}"


def edited_source(source: str, binary: str) -> str | None:
    """gcc records no checksum of a source file, so its time is all that there is to go by."""
    with suppress(OSError):
        if os.path.getmtime(source) > os.path.getmtime(binary):
            names = f"{os.path.basename(source)} is newer than {os.path.basename(binary)}"
            return f"{names}, so the source shown may not be what was compiled."
    return None


def _debug_package(path: str) -> str | None:
    owner = _owning_package(os.path.realpath(path))
    if owner is None:
        return None
    for pattern, template in _OLDER_NAMES:
        if match := re.fullmatch(pattern, owner):
            return match.expand(template)
    return f"{owner}-dbgsym"


@cache
def _owning_package(path: str) -> str | None:
    # With /lib merged into /usr/lib, dpkg knows a file by either name.
    spellings = [
        re.sub(r"[*?\[\\]", r"\\\g<0>", name) for name in {path, path.removeprefix("/usr")}
    ]
    try:
        answer = subprocess.run(
            ["dpkg-query", "--search", *spellings],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=QUERY_TIMEOUT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(r"^([a-z0-9][a-z0-9+.-]+)[:,]", os.fsdecode(answer.stdout), re.MULTILINE)
    return match[1] if match else None
