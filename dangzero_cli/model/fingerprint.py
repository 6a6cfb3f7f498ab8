"""The fingerprint: how the first release told bugs apart, where `identity` does now.

Baselines, links and code-scanning alerts store fingerprints, so the recipe must not change.
"""

import itertools
import os
import re
from collections.abc import Iterable

from msgspec.structs import replace

from dangzero_cli.model.finding import Finding, Stacks
from dangzero_cli.model.stack import Frame, Stack

# The site and its caller: enough to see past a wrapper such as xfree, and few enough that a new
# path to an old bug is seldom a new bug.
_DEPTH = 2
_RELEASED_FRAMES = 16
_DIGEST_BYTES = 8
# Their frames depend on the machine: libc picks its string functions by CPU.
_SYSTEM_LIBRARY = re.compile(r"(libc|libstdc\+\+|libc\+\+(abi)?|libgcc_s|ld-linux-x86-64)\.so")
_COMPILER_SUFFIX = re.compile(r"(\.[a-z_]+(\.\d+)*|::h[0-9a-f]{16})+$")
# The rule for the user's frames as it was released. `common.ownership` is free to improve.
_SYSTEM_BINARY = re.compile(
    r"^(/usr)?/(lib|lib32|lib64|libexec|bin|sbin|games)/"
    r"|/(libc|libm|libstdc\+\+|libc\+\+|libc\+\+abi|libgcc_s|ld-linux-x86-64|linux-vdso)\.so[.\d]*$"
)
_SYSTEM_SOURCE = re.compile(
    r"^/usr/(include|lib|lib64|local/include|share/go[^/]*|local/go|src/rustc[^/]*)/"
    r"|^/(rustc|rust/deps)/|/include/c\+\+/|/sysroot/usr/include/|/lib/(gcc|clang)/"
    r"|/libstdc\+\+-v3/|/sysdeps/x86_64/|/\.cargo/registry/|/lib/rustlib/"
)
_SYSTEM_FUNCTION = re.compile(
    r"_start$|_Z(n[wa]|d[la]|N?K?S[tabsiod]|N?K?9__gnu_cxx)|__cxa_|_Unwind_|__rust_"
)

Position = tuple[int, ...]


def fingerprint(finding: Finding) -> str:
    """A digest of names and source text, and of no address, directory or line number."""
    sites = [_sites(stack) for stack in _stacks(finding)]
    parts: list[str] = [finding.kind]
    for frames in sites:
        parts += ["|", *map(_name, frames)]
        parts += ["".join((frame.source_line or "").split()) for frame in frames[:1]]
    if finding.object and not sites[-1]:
        parts.append(str(finding.object.size))
    return digest(parts)


def position(finding: Finding) -> Position:
    """Tells apart the bugs of one run whose names and source text are all alike."""
    sites = (frames[0] for frames in map(_sites, _stacks(finding)) if frames)
    return tuple(site.line or (site.module and site.offset) or 0 for site in sites)


def numbered(base: str, ordinal: int) -> str:
    """The fingerprint of the bug that is at this place, from 0, in the order of `position`."""
    return digest([base, str(ordinal)]) if ordinal else base


def as_released(finding: Finding) -> Finding:
    """With its stacks cut to the depth that was the default then."""
    stacks = finding.stacks
    cut = Stacks(access=_cut(stacks.access), free=_cut(stacks.free), alloc=_cut(stacks.alloc))
    return replace(finding, stacks=cut)


def is_toolchain(frame: Frame) -> bool:
    return _SYSTEM_LIBRARY.match(_module_name(frame)) is not None


def _cut(stack: Stack | None) -> Stack | None:
    if stack is None:
        return None
    # libstdc++'s operator new was a frame, where ours is an entry point.
    depth = _RELEASED_FRAMES - (stack.entry or "").startswith("operator new")
    calls = [at for at, frame in enumerate(stack.frames) if not frame.inlined][bool(stack.entry) :]
    return (
        stack
        if len(calls) <= depth
        else replace(stack, frames=stack.frames[: calls[depth - 1] + 1])
    )


def _stacks(finding: Finding) -> tuple[Stack | None, ...]:
    # Where a canary was noticed says nothing about which bug broke it.
    # And only a canary could show what is now caught in libc, or on an empty object's guard.
    is_empty = finding.kind == "heap-overflow" and finding.object and not finding.object.size
    access = None if finding.noticed or finding.libc_call or is_empty else finding.stacks.access
    return access, finding.stacks.free, finding.stacks.alloc


def _sites(stack: Stack | None) -> list[Frame]:
    callers = stack.callers if stack else ()
    frames = (
        [frame for frame in callers if _was_user(frame)]
        or [frame for frame in callers if not is_toolchain(frame)]
        or callers
    )
    without_recursion = (next(calls) for _, calls in itertools.groupby(frames, _name))
    return list(itertools.islice(without_recursion, _DEPTH))


def _was_user(frame: Frame) -> bool:
    if not frame.module or (frame.file and _SYSTEM_SOURCE.search(frame.file)):
        return False
    if _SYSTEM_BINARY.search(os.path.normpath(frame.module)):
        return frame.source is not None
    return bool(frame.file) or not _SYSTEM_FUNCTION.match(frame.mangled or frame.function or "")


def _name(frame: Frame) -> str:
    if frame.function:
        home = os.path.basename(frame.file) if frame.file else _module_name(frame)
        # Without its parameters, which gcc leaves out of some inlined functions' names.
        name = frame.function.replace("(anonymous namespace)::", "").partition("(")[0]
        return f"{home}:{_COMPILER_SUFFIX.sub('', name)}"
    return f"{_module_name(frame)}+{frame.offset}" if frame.module else "?"


def _module_name(frame: Frame) -> str:
    return os.path.basename(frame.module or "")


def digest(parts: Iterable[str]) -> str:
    import hashlib  # Loading OpenSSL would slow every run without findings.

    text = "\0".join(parts).encode("utf-8", "surrogateescape")
    return hashlib.blake2b(text, digest_size=_DIGEST_BYTES).hexdigest()
