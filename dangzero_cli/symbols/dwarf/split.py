"""Split DWARF: finding a skeleton unit's other half in a .dwo file or a .dwp package."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from dangzero_cli.symbols.dwarf.codes import DWARF_5
from dangzero_cli.symbols.dwarf.unit import DwarfFile, Unit
from dangzero_cli.symbols.elf import NO_SECTION, ElfFile, Section, UnreadableError

INDEX_HEADER = struct.Struct("<HxxIII")
GNU_COLUMNS = {1: "info", 3: "abbrev", 6: "str_offsets"}
STANDARD_COLUMNS = GNU_COLUMNS | {5: "loclists", 8: "rnglists"}


def split_unit(skeleton: Unit, elf: ElfFile) -> Unit | None:
    """The skeleton's unit in `elf`. One from another build has another id, and is not taken."""
    is_package = elf.has(".debug_cu_index")
    for sections in _in_package(elf, skeleton.split_id) if is_package else _in_object(elf):
        file = DwarfFile(defaultdict(lambda: NO_SECTION, sections).__getitem__, skeleton=skeleton)
        for unit in map(file.unit, file.unit_offsets):
            if unit.split_id == skeleton.split_id:
                return unit
    return None


def _in_object(elf: ElfFile) -> Iterator[dict[str, Section]]:
    """Sections are copied, so that no descriptor stays open for each of thousands of units."""
    names = ("abbrev", "str", "str_offsets", "loclists", "rnglists")
    shared = {name: Section.of(elf.section(f".debug_{name}.dwo").read()) for name in names}
    # With -fdebug-types-section, each type has a section of this name too.
    for info in reversed(elf.sections(".debug_info.dwo")):
        yield shared | {"info": Section.of(info.read())}


def _in_package(elf: ElfFile, split_id: int | None) -> Iterator[dict[str, Section]]:
    index = elf.section(".debug_cu_index").read()
    version, columns, units, slots = _unpack(INDEX_HEADER.format, index, 0)
    ids = _unpack(f"<{slots}Q", index, INDEX_HEADER.size)
    if split_id is None or split_id not in ids:
        return
    rows_at = INDEX_HEADER.size + 8 * slots
    (row,) = _unpack("<I", index, rows_at + 4 * ids.index(split_id))

    # One table follows: a row of section kinds, each unit's offsets, then each unit's sizes.
    def table_row(number: int) -> tuple[int, ...]:
        return _unpack(f"<{columns}I", index, rows_at + 4 * (slots + number * columns))

    names = STANDARD_COLUMNS if version >= DWARF_5 else GNU_COLUMNS
    yield {"str": elf.section(".debug_str.dwo")} | {
        names[kind]: elf.section(f".debug_{names[kind]}.dwo").part(offset, size)
        for kind, offset, size in zip(*map(table_row, (0, row, units + row)), strict=True)
        if kind in names
    }


def _unpack(layout: str, index: bytes, at: int) -> tuple[int, ...]:
    if at + struct.calcsize(layout) > len(index):
        raise UnreadableError("the package's index is cut short")
    return struct.unpack_from(layout, index, at)
