"""The function around an address, the calls inlined there, and their names."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

from dangzero_cli.symbols.dwarf.codes import CPP_LANGUAGES, Attribute, Tag
from dangzero_cli.symbols.dwarf.ranges import code_ranges
from dangzero_cli.symbols.dwarf.unit import Entry, Unit
from dangzero_cli.symbols.range_map import RangeMap

NAMESPACES = frozenset({Tag.NAMESPACE, Tag.MODULE})
BLOCKS = frozenset({Tag.LEXICAL_BLOCK, Tag.TRY_BLOCK, Tag.CATCH_BLOCK})
LONGEST_CHAIN = 16  # of origins and specifications: real ones have three links, damaged ones loop


class Functions:
    """The code of one unit, indexed as addresses are asked for."""

    def __init__(self, unit: Unit, code_start: int) -> None:
        self._unit = unit
        self._code_start = code_start
        self._inlined: dict[int, RangeMap[Entry]] = {}

    def around(self, address: int) -> list[Entry]:
        """The inlined calls that hold the address, innermost first, and then their function."""
        scope = self._in_namespaces.get(address) or self._anywhere.get(address)
        chain = []
        while scope is not None:
            chain.append(scope)
            if scope.offset not in self._inlined:
                self._inlined[scope.offset] = self._index(scope, Tag.INLINED_SUBROUTINE, BLOCKS)
            scope = self._inlined[scope.offset].get(address)
        return chain[::-1]

    @cached_property
    def _in_namespaces(self) -> RangeMap[Entry]:
        return self._index(self._unit.root, Tag.SUBPROGRAM, NAMESPACES)

    @cached_property
    def _anywhere(self) -> RangeMap[Entry]:
        """Slower, as it enters every class and function: lambdas and nested functions are there."""
        return self._index(self._unit.root, Tag.SUBPROGRAM, frozenset(Tag))

    def _index(self, top: Entry, wanted: Tag, through: frozenset[Tag]) -> RangeMap[Entry]:
        return RangeMap(
            (low, high, entry)
            for entry in self._code_below(top, wanted, through)
            for low, high in code_ranges(entry, self._code_start)
        )

    def _code_below(self, top: Entry, wanted: Tag, through: frozenset[Tag]) -> Iterator[Entry]:
        pending = [top.offset]
        while pending:
            for offset, layout in self._unit.children(pending.pop()):
                if layout.has_code and layout.tag == wanted:
                    yield self._unit.entry(offset)
                if layout.has_children and layout.tag in through:
                    pending.append(offset)


def descriptions(function: Entry) -> list[Entry]:
    """The entries that describe one function, from its code to its declaration."""
    chain = [function]
    while len(chain) < LONGEST_CHAIN and (
        origin := chain[-1].follow(Attribute.ABSTRACT_ORIGIN)
        or chain[-1].follow(Attribute.SPECIFICATION)
    ):
        chain.append(origin)
    return chain


def _first_string(function: Entry, *attributes: Attribute) -> str | None:
    found = (entry.string(name) for entry in descriptions(function) for name in attributes)
    return next(filter(None, found), None)


def plain_name(function: Entry) -> str | None:
    return _first_string(function, Attribute.NAME)


def linkage_name(function: Entry) -> str | None:
    return _first_string(function, Attribute.LINKAGE_NAME, Attribute.MIPS_LINKAGE_NAME)


def is_cpp(entry: Entry) -> bool:
    return entry.unit.root.number(Attribute.LANGUAGE) in CPP_LANGUAGES


def qualifier(function: Entry) -> str:
    """What goes before a C++ function's name, as in "shop::Cart::".

    gcc gives no linkage name to what is local to its file, so the tree has to tell.
    """
    declaration = descriptions(function)[-1]
    if not is_cpp(declaration):
        return ""
    scopes = [scope for scope in _ancestors(declaration) if scope.tag not in BLOCKS]
    prefix = "".join(f"{plain_name(scope) or _unnamed(scope, function)}::" for scope in scopes)
    # A lambda's function may be defined apart from the class or namespace that declares it.
    if scopes and scopes[0].tag == Tag.SUBPROGRAM and descriptions(scopes[0])[1:]:
        return qualifier(scopes[0]) + prefix
    return prefix


def _unnamed(scope: Entry, function: Entry) -> str:
    if scope.tag == Tag.NAMESPACE:
        return "(anonymous namespace)"
    return "{lambda}" if (plain_name(function) or "").startswith("operator()") else "{unnamed type}"


def _ancestors(entry: Entry) -> Iterator[Entry]:
    """The scopes around an entry, outermost first."""
    unit = entry.unit
    children = unit.children(unit.root.offset)
    while index := bisect_right(children, entry.offset, key=itemgetter(0)):
        offset, _ = children[index - 1]
        if offset == entry.offset:
            return
        yield unit.entry(offset)
        children = unit.children(offset)
