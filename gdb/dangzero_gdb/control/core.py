"""Opening a core file so that live objects print."""

import os
import re
import shutil
import tempfile

import gdb
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.program.runtime import ask
from dangzero_gdb.tables.cores import Core

# Versions of GDB differ in how `core-file` takes anything else.
_PLAIN_PATH = re.compile(r"[\w./+-]+", re.ASCII)


def open_core(path: str) -> None:
    """The file itself is never changed."""
    core = Core(path)
    descriptor = core.find_descriptor()
    directory = tempfile.mkdtemp(prefix="dangzero-core-")
    gdb.events.gdb_exiting.connect(lambda _: shutil.rmtree(directory, ignore_errors=True))
    copy = os.path.join(directory, "core")
    if descriptor and core.copy_with_views(descriptor, copy):
        path = copy
    elif not _PLAIN_PATH.fullmatch(path):
        os.symlink(os.path.abspath(path), copy)
        path = copy
    progspace = gdb.current_progspace()
    if core.program and progspace and not progspace.filename:
        ask(f"file {runtimes.quoted(core.program)}")
    gdb.execute(f"core-file {path}")
    if descriptor:
        runtimes.set_core_descriptor(descriptor)
