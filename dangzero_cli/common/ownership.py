"""Telling the user's own code from that of the system and the toolchain."""

from __future__ import annotations

import os
import re

_SYSTEM_BINARY = re.compile(
    r"^(/usr)?/(lib|lib32|lib64|libexec|bin|sbin|games)/"
    r"|/(libc|libm|libstdc\+\+|libc\+\+|libc\+\+abi|libgcc_s|ld-linux-x86-64|linux-vdso)\.so[.\d]*$"
)
_SYSTEM_SOURCE = re.compile(
    r"^/usr/(include|lib|lib64|local/include|share/go[^/]*|local/go|src/rustc[^/]*)/"
    r"|^/(rustc|rust/deps)/|/include/c\+\+/|/sysroot/usr/include/|/lib/(gcc|clang)/"
    r"|/libstdc\+\+-v3/|/sysdeps/x86_64/|/\.cargo/registry/|/lib/rustlib/|/dangzero\.h$"
)
# What the toolchain links into the user's binary without debug information, mangled or not.
_SYSTEM_FUNCTION = re.compile(
    r"_start$|_Z(n[wa]|d[la]|N?K?S[tabsiod]|N?K?9__gnu_cxx)|__cxa_|_Unwind_|__rust_"
    r"|operator (new|delete)|(\w+ )?(std|__gnu_cxx)::"
)


def is_system_binary(path: str) -> bool:
    return _SYSTEM_BINARY.search(os.path.normpath(path)) is not None


def is_user_code(module: str, file: str | None, symbol: str | None, *, has_source: bool) -> bool:
    """A program that is installed in /usr is still the user's if its source is at hand."""
    if file and _SYSTEM_SOURCE.search(os.path.normpath(file)):
        return False
    if is_system_binary(module):
        return has_source
    return bool(file) or not _SYSTEM_FUNCTION.match(symbol or "")
