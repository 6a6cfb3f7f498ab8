"""Compiling test programs, and finding their marked lines."""

import fcntl
import hashlib
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "native/include"
CACHE = ROOT / "build/test-programs"
CXX_DRIVERS = {"gcc": "g++", "clang": "clang++"}
DEFAULT_FLAGS = ("-g", "-O0", "-w", "-pthread", f"-I{INCLUDE}")


def compile_program(source, *flags, compiler="gcc", name=None):
    """Build a C or C++ file, once for all tests, and return the binary. Do not change it.

    `flags` come after `-g -O0 -w -pthread` and the source, so they may override those and name
    libraries or more sources.
    """
    source = Path(source).resolve()
    if source.suffix != ".c":
        compiler = CXX_DRIVERS.get(compiler, compiler)
    command = [compiler, *DEFAULT_FLAGS, str(source), *map(str, flags)]
    binary = CACHE / _digest(command, source) / (name or source.stem)
    binary.parent.mkdir(parents=True, exist_ok=True)
    with open(binary.parent / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        built = binary.with_name(f".{binary.name}.built")
        if not built.exists():
            done = subprocess.run([*command, "-o", binary], capture_output=True, errors="replace")
            assert done.returncode == 0, done.stderr
            built.touch()
    return binary


def _digest(command, source):
    named = [Path(word) for word in command if word.startswith("/") and Path(word).is_file()]
    folders = (source.parent, source.parent.parent, INCLUDE)
    headers = [header for folder in folders for header in sorted(folder.glob("*.h"))]
    digest = hashlib.sha256(repr(command).encode())
    for path in named + headers:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


def marked_lines(source):
    """The line of each `/* MARK */` comment in a file: {"ALLOC": 7, "FREE": 9, "USE": 10}."""
    lines = Path(source).read_bytes().split(b"\n")
    return {
        mark.decode(): number
        for number, line in enumerate(lines, 1)
        for mark in re.findall(rb"/\* ([A-Z][A-Z0-9_ -]*) \*/", line)
    }


def marked_line(source, mark):
    """The line that holds `/* mark */`."""
    return marked_lines(source)[mark]


def site(stack, source):
    """The innermost frame of a stack in `report json` that lies in this source file."""
    frames = [frame for frame in stack if Path(frame["file"] or "").name == Path(source).name]
    assert frames, f"no frame in {source}: {stack}"
    return frames[0]
