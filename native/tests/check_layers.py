"""Checks the rules of README.md that a compiler cannot: the order of layers, and the two seams."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

NATIVE = Path(__file__).resolve().parents[1]

# Each may include itself and those before it.
LAYERS = (
    *("base", "arch", "os", "run", "backend", "trace", "heap"),
    *("scan", "finding", "mode", "debugger", "process", "interpose"),
)

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_INCLUDE = re.compile(r'#include "(\w+)/')

# What only some paths may say: the rule, its pattern, and those paths.
SEAMS = (
    (
        "belongs in arch/",
        re.compile(
            r"\b(__asm__|asm|REG_[A-Z0-9]+|gregs|fpregs|uc_mcontext|_mm\d*_\w+|__m\d+\w*"
            r"|__builtin_ia32_\w+|\w*intrin\.h|EM_X86_64|__x86_64__|arch/\w+/)"
        ),
        ("arch/", "backend/kml.c", "base/base.h"),
    ),
    (
        "asks which heap an address is in; use heap/heap.h",
        re.compile(r"\b(REGION_(ALIASES|SPANS|PLAIN|LARGE|SPARE|SPARSE)|large_at)\b"),
        ("heap/", "mode/", "os/region."),
    ),
    (
        "looks inside a heap; use heap/heap.h",
        re.compile(r'"heap/\w+/'),
        # Each reclaimer is the schedule of one heap; the allocator ends a thread's caches.
        ("heap/", "mode/", "debugger/", "scan/reclaim_", "process/allocator."),
    ),
)


def violations(path: str, source: str) -> Iterator[str]:
    """What is wrong with the file at `path`, which is relative to src/."""
    code = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source)
    layer = path.partition("/")[0]
    if layer not in LAYERS:
        yield f"{path}: its folder has no place in the order of layers"
        return
    allowed = {"schema", *LAYERS[: LAYERS.index(layer) + 1]}
    for number, line in enumerate(code.splitlines(), 1):
        if (included := _INCLUDE.match(line)) and included[1] not in allowed:
            yield f"{path}:{number}: {layer}/ may not include {included[1]}/, which lies above it"
        for rule, pattern, homes in SEAMS:
            if (found := pattern.search(line)) and not path.startswith(homes):
                yield f"{path}:{number}: {found[0]} {rule}"


def main() -> int:
    sources = NATIVE / "src"
    found = [
        violation
        for file in sorted(sources.rglob("*.*"))
        for violation in violations(str(file.relative_to(sources)), file.read_text())
    ]
    print(*found, sep="\n", end="\n" * bool(found))
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
