"""Telling the user's own code from that of the system, the toolchain and package managers."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

_VARIABLES = ("DANGZERO_OWN_CODE", "DANGZERO_LIBRARY_CODE")
_SYSTEM_BINARY = re.compile(
    r"^(/usr)?/(lib|lib32|lib64|libexec|bin|sbin|games)/"
    r"|/(libc|libm|libstdc\+\+|libc\+\+|libc\+\+abi|libgcc_s|ld-linux-x86-64|linux-vdso)\.so[.\d]*$"
)
_INTERPRETER = re.compile(r"/(libpython3[.\d]*t?\.so[.\d]*|bin/python3[.\d]*t?|lib-dynload/.*)$")
_SCRIPT_LIBRARY = re.compile(r"^<frozen |/lib(64)?/python3[.\d]*t?/|/bin/py\.?test(-3)?$")
# Where package managers keep what they install, both binaries and source.
_PACKAGED = re.compile(
    r"/\.?pyenv/versions/|/uv/python/|/(site|dist)-packages/|^/usr/local/src/conda/"
    r"|/vcpkg[^/]*/(buildtrees|packages|installed)/|/vcpkg_installed/|/\.conan2?/|/_deps/"
    r"|^/nix/store/|/Qt/\d+\.\d|/\.cargo/(registry|git)/|/go/pkg/mod/"
    r"|^/usr/src/debug/|/debuginfod_client/"
)
_SYSTEM_SOURCE = re.compile(
    r"^/usr/(include|lib|lib64|local/include|share/go[^/]*|local/go|src/rustc[^/]*)/"
    r"|^/(rustc|rust/deps)/|/include/c\+\+/|/sysroot/usr/include/|/lib/(gcc|clang)/"
    r"|/libstdc\+\+-v3/|/sysdeps/x86_64/|/lib/rustlib/|/dangzero\.h$"
    # What Qt's moc and cgo write between a dispatcher and the user's function.
    r"|/moc_[^/]*\.cpp$|\.moc$|(^|/)(_cgo_[^/]*|cgo-[a-z-]+)$"
)
# Debian and Ubuntu put a package's debug sources here; /usr/src/app is a container's project.
_DISTRIBUTION_SOURCE = re.compile(r"/usr/src/[^/]+-\d[^/]*/")
# What the toolchain links into the user's binary without debug information, mangled or not.
_SYSTEM_FUNCTION = re.compile(
    r"_start$|_Z(n[wa]|d[la]|N?K?S[tabsiod]|N?K?9__gnu_cxx)|__cxa_|_Unwind_|__rust_"
    r"|operator (new|delete)|(\w+ )?(std|__gnu_cxx)::"
)


class Ownership(NamedTuple):
    """The rule, with the user's corrections: paths or globs of sources and binaries."""

    own: tuple[str, ...] = ()
    library: tuple[str, ...] = ()

    @classmethod
    def from_variables(cls, variables: Mapping[str, str]) -> Ownership:
        """As `--own-code` and `--library-code` have them."""
        lists = (variables.get(name, "").split(os.pathsep) for name in _VARIABLES)
        return cls(*(tuple(map(absolute_pattern, filter(None, each))) for each in lists))

    def is_user_code(
        self, module: str, file: str | None, symbol: str | None, *, has_source: bool
    ) -> bool:
        """A binary that is installed among others' is still the user's if its source is."""
        module, file = os.path.normpath(module), file and os.path.normpath(file)
        if file and (said := self._said(file)) is not None:
            return said
        if _SYSTEM_SOURCE.search(file) if file else _SYSTEM_FUNCTION.match(symbol or ""):
            return False
        if file and _is_packaged(file) and not (_is_packaged(module) and self._said(module)):
            return False
        if (said := self._said(module)) is not None:
            return said
        if is_system_binary(module) or _INTERPRETER.search(module) or _is_packaged(module):
            return has_source and not _DISTRIBUTION_SOURCE.match(file or "")
        return True

    def is_user_script(self, file: str) -> bool:
        """The same for a frame of an interpreter."""
        said = self._said(file)
        return not (_SCRIPT_LIBRARY.search(file) or _is_packaged(file)) if said is None else said

    def _said(self, path: str) -> bool | None:
        """The longest pattern that matches decides."""
        verdicts = [(each, True) for each in self.own] + [(each, False) for each in self.library]
        matching = [
            (len(pattern), verdict)
            for pattern, verdict in verdicts
            if path.startswith(pattern.rstrip("/") + "/")
            or path == pattern
            or fnmatchcase(path, pattern)
            or fnmatchcase(path, pattern.rstrip("/") + "/*")
        ]
        return max(matching)[1] if matching else None


def absolute_pattern(pattern: str) -> str:
    """One that starts with a star matches in any directory, and stays as it is."""
    return pattern if pattern.startswith("*") else os.path.abspath(os.path.expanduser(pattern))


def is_system_binary(path: str) -> bool:
    return _SYSTEM_BINARY.search(os.path.normpath(path)) is not None


def _is_packaged(path: str) -> bool:
    return _PACKAGED.search(path) is not None or _is_in_conda(os.path.dirname(path))


@functools.cache
def _is_in_conda(folder: str) -> bool:
    """A conda environment can be anywhere, and has this folder at its top."""
    parent = os.path.dirname(folder)
    if parent == folder or not os.path.isabs(folder):
        return False
    return os.path.isdir(os.path.join(folder, "conda-meta")) or _is_in_conda(parent)
