"""Switches that make a language runtime use malloc, where its own pools would hide bugs.

They are the user's to set, as they change how the program runs.
"""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from dangzero_cli.launch.program import Program


class _Switch(Struct):
    runtime: str
    variable: str
    value: str
    program_name: str | None
    library: str


_SWITCHES = (
    _Switch("Python", "PYTHONMALLOC", "malloc", r"python[\d.]*[dt]?", "libpython3"),
    _Switch("PHP", "USE_ZEND_ALLOC", "0", r"php(-fpm|-cgi)?[\d.]*", "libphp"),
    _Switch("GLib before 2.76", "G_SLICE", "always-malloc", None, "libglib-2.0.so"),
)


def pool_hints(program: Program) -> Iterator[str]:
    """A sentence for each switch that applies to the program and is not set."""
    name = os.path.basename(program.binary)
    for switch in _SWITCHES:
        named = switch.program_name and re.fullmatch(switch.program_name, name)
        linked = program.elf and program.elf.mentions(switch.library)
        if (named or linked) and switch.value not in os.environ.get(switch.variable, ""):
            yield (
                f"{switch.runtime} keeps small objects in pools of its own; "
                f"set {switch.variable}={switch.value} to check them too"
            )
