"""Driving a real GDB in batch mode."""

import shutil
import subprocess
from pathlib import Path

from tests.support import ROOT, compile_program, marked_line

PROGRAMS = Path(__file__).parent / "programs"
SCRIPT = ROOT / "gdb/dangzero-gdb.py"
ONE_STREAM = ("sh", "-c", 'exec "$@" 2>&1', "sh")
# Reading libc's debug information would be most of each test's time.
NO_DEBUG_FILES = "set debug-file-directory /nowhere"
_MARK = "<<next command>>\n"


def program(name, *flags):
    return compile_program(PROGRAMS / name, *flags)


def at(name, mark):
    """`stops.c:30`."""
    return f"{name}:{marked_line(PROGRAMS / name, mark)}"


def stripped(binary, directory):
    copy = shutil.copy(binary, directory)
    subprocess.run(["strip", copy], check=True)
    return copy


def debug(dangzero, *arguments, commands=(), libc_symbols=False, **options):
    """What `dangzero gdb` prints up to its first stop, and then for each command."""
    with open(dangzero.cwd / ".gdbinit", "a") as settings:
        print("" if libc_symbols else NO_DEBUG_FILES, file=settings)
    options["env"] = {"HOME": str(dangzero.cwd)} | options.get("env", {})
    result = dangzero(
        "gdb", "--batch", *_marked(commands), *arguments, prefix=ONE_STREAM, **options
    )
    return _split(result.stdout, commands)


def plain_gdb(*arguments, commands=()):
    """The same for GDB by itself."""
    done = subprocess.run(
        [
            *ONE_STREAM,
            "gdb",
            "-nx",
            "-batch",
            "-iex",
            NO_DEBUG_FILES,
            *_marked(commands),
            *map(str, arguments),
        ],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return _split(done.stdout, commands)


def section(explanation, heading):
    """The paragraph that starts with these words."""
    found = [each for each in explanation.split("\n\n") if each.startswith(heading)]
    assert len(found) == 1, explanation
    return found[0]


def _marked(commands):
    mark = "echo " + _MARK.replace("\n", "\\n")
    return [word for command in commands for word in ("-ex", mark, "-ex", command)]


def _split(output, commands):
    parts = output.split(_MARK)
    assert len(parts) == len(commands) + 1, output
    for sign in ("Traceback", "Python Exception", "internal-error"):
        assert sign not in output, output
    return parts
