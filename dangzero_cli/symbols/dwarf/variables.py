"""The variables that are in scope at an address, and the one that has a static address."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dangzero_cli.common.source_lines import NAME, STEP
from dangzero_cli.symbols.dwarf import functions, locations
from dangzero_cli.symbols.dwarf.codes import Attribute, DataTag, Tag
from dangzero_cli.symbols.dwarf.data_types import DataType
from dangzero_cli.symbols.dwarf.locations import Place
from dangzero_cli.symbols.dwarf.ranges import code_ranges
from dangzero_cli.symbols.dwarf.unit import Entry, Unit

_ROOT, _STEP = re.compile(NAME), re.compile(STEP)


class Scope(NamedTuple):
    """A function, inlined or not, whose code is at `address`. `outermost` has its frame."""

    function: Entry
    outermost: Entry
    address: int

    @property
    def result(self) -> DataType:
        return DataType.of(self.function)

    def variables(self) -> Iterator[Entry]:
        """Its arguments and locals, those of the innermost block first."""
        return self._in_block(self.function)

    def type_of(self, chain: str) -> DataType | None:
        """The type of `a->b[i]`."""
        root = _ROOT.match(chain)
        kind = self._type_of_name(root[0]) if root else None
        for step in _STEP.findall(chain):
            if kind and (kind.is_pointer or kind.is_array):
                kind = kind.target
            elif "[" in step:
                return None
            if kind and "[" not in step:
                kind = kind.member(step.strip("->. \t"))
        return kind

    def _type_of_name(self, name: str) -> DataType | None:
        own = {functions.plain_name(each): each for each in reversed(list(self.variables()))}
        if name in own:
            return DataType.of(own[name])
        if "this" in own and (member := DataType.of(own["this"]).target.member(name)):
            return member
        in_file = self.function.unit.root.inside(DataTag.VARIABLE)
        found = (DataType.of(each) for each in in_file if functions.plain_name(each) == name)
        return next(found, None)

    def _in_block(self, block: Entry) -> Iterator[Entry]:
        for inner in block.inside(*functions.BLOCKS):
            if any(low <= self.address < high for low, high in code_ranges(inner, 0)):
                yield from self._in_block(inner)
        yield from block.inside(DataTag.VARIABLE, DataTag.FORMAL_PARAMETER)


def static_variable(unit: Unit, place: Place) -> Entry | None:
    """The variable that starts there. Those in functions take longer to find, so they come last."""
    for through in (functions.NAMESPACES, frozenset(Tag)):
        pending = [unit.root]
        while pending:
            scope = pending.pop()
            for variable in scope.inside(DataTag.VARIABLE):
                if variable.block(Attribute.LOCATION) and place in (
                    piece.place for piece in locations.pieces(variable, Attribute.LOCATION)
                ):
                    return variable
            pending += scope.inside(*through)
    return None
