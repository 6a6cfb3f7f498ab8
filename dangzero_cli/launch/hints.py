"""What the user should know before a program starts: mostly, pools that would hide its bugs.

The switches that make a language runtime use malloc are the user's to set, as they change how the
program runs.
"""

import os
import re
import resource
from collections.abc import Iterator

from msgspec import Struct

from dangzero_cli.common.ownership import is_system_binary
from dangzero_cli.launch import client_requests
from dangzero_cli.launch.program import Program
from dangzero_cli.model.options import Options

# Fewer take under half a second.
_MANY_OBJECTS = 200_000
_MOST_SECONDS_FOR_A_REVOCATION = 5e-6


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


def for_program(program: Program, options: Options) -> Iterator[str]:
    """Each hint that applies."""
    if options.mode != "detect":
        return
    yield from _unset_switches(program)
    if _has_valgrind_pools(program):
        yield (
            f"{os.path.basename(program.binary)} describes its own pools to Valgrind, and we "
            "cannot see into them; to check their objects too, use the calls of dangzero.h"
        )
    if _is_fuzzing(program) and not options.abort:
        yield "libFuzzer saves the input of a finding only if you add --abort"


def after_run(options: Options, protected: int) -> Iterator[str]:
    """What would make the next run faster. Our children are the program and what it waited for."""
    is_exact = options.mode == "detect" and not (options.fast or options.sample)
    if not is_exact or options.backend != "host" or options.bounds != "none":
        return
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    revoking = min(usage.ru_stime, protected * _MOST_SECONDS_FOR_A_REVOCATION)
    if protected >= _MANY_OBJECTS and revoking > (usage.ru_utime + usage.ru_stime) / 2:
        yield "most of this run's time went into revoking; --fast does that in batches"


def _has_valgrind_pools(program: Program) -> bool:
    # A distribution builds without them, and searching its large programs would slow each start.
    if not program.elf or is_system_binary(os.path.abspath(program.binary)):
        return False
    return client_requests.describes_pools(program.binary, program.elf.code)


def _is_fuzzing(program: Program) -> bool:
    """Given files, libFuzzer only replays them."""
    is_fuzzer = program.elf and program.elf.mentions("__sanitizer_purge_allocator")
    return bool(is_fuzzer) and not any(map(os.path.isfile, program.command[1:]))


def _unset_switches(program: Program) -> Iterator[str]:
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
