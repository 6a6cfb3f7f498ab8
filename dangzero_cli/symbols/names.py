"""From the linker's names to the programmer's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from demangle import demangle

from dangzero_cli.symbols.dwarf.debug_info import Call
from dangzero_cli.symbols.symbol_table import Symbol

MANGLED_PREFIXES = ("_Z", "_R")
# What compilers append to their copies and pieces of a function, and to a function's statics.
COMPILER_SUFFIX = re.compile(
    r"(\.(cold|part|isra|constprop|lto_priv|localalias|llvm|specialized|__uniq|\d+))+$"
)


class Name(NamedTuple):
    shown: str | None = None
    mangled: str | None = None
    aliases: tuple[str, ...] = ()


def readable(symbol: str) -> str:
    """`shop::total(int)` for `_ZN4shop5totalEi.cold`."""
    name = _whole(symbol)
    if not name.startswith(MANGLED_PREFIXES):
        return name
    return demangle(name, language=("rust", "itanium"), style="gnu")


def of_variable(symbols: Sequence[Symbol]) -> str:
    return readable(_most_public(symbols, None))


def of_function(call: Call, symbols: Sequence[Symbol]) -> Name:
    """Names a call from its debug information and, unless it is inlined, its symbols."""
    declared = call.name
    if call.linkage_name and (call.linkage_name.startswith(MANGLED_PREFIXES) or not declared):
        declared = call.linkage_name
    else:
        declared = _mangled_form(call.name, symbols) or declared
    if not declared and not symbols:
        return Name()
    chosen = _whole(_most_public(symbols, declared))
    shown = call.qualifier + chosen if chosen == call.name else readable(chosen)
    mangled = chosen if chosen.startswith(MANGLED_PREFIXES) and chosen != shown else None
    # Valgrind knows an inlined call by its bare name, and a function by any one of its symbols.
    others = {symbol.name for symbol in symbols} or {call.name or ""}
    return Name(shown, mangled, tuple(sorted(filter(None, others - {mangled, shown}))))


def _whole(symbol: str) -> str:
    return COMPILER_SUFFIX.sub("", symbol) or symbol


def _mangled_form(name: str | None, symbols: Sequence[Symbol]) -> str | None:
    mangled = [_whole(each.name) for each in symbols if each.name.startswith(MANGLED_PREFIXES)]
    # The linker may have folded functions of other names into this one.
    return max(mangled, key=lambda symbol: (name or "") in readable(symbol), default=None)


def _most_public(symbols: Sequence[Symbol], declared: str | None) -> str:
    """The name in the source, unless that is an internal one, as `_IO_new_fclose` for `fclose`."""
    if declared and (declared.startswith(MANGLED_PREFIXES) or not declared.startswith("_")):
        return declared
    exported = [symbol for symbol in symbols if symbol.is_global]
    if declared and not exported:
        return declared

    def obscurity(symbol: Symbol) -> tuple[bool, int, bool, bool, int, str]:
        name = symbol.name
        underscores = len(name) - len(name.lstrip("_"))
        return symbol.is_obsolete, underscores, name != declared, symbol.is_weak, len(name), name

    return min(exported or symbols, key=obscurity).name
