"""The few facts about an executable that every run needs.

Importing pyelftools would double the start-up time of a run, so these are read directly.
"""

import mmap
import os
import struct
from collections.abc import Iterator

MAGIC = b"\x7fELF"
_HEADER = struct.Struct("<4xB13xH12xQQ8xH2xH")
_SEGMENT = struct.Struct("<IIQ16xQ16x")
_SECTION = struct.Struct("<4xI16xQQI20x")
_SYMBOL = struct.Struct("<I2xH16x")
_ELFCLASS64 = 2
_EM_X86_64 = 62
_PT_LOAD = 1
_PT_INTERP = 3
_PF_X = 1
_SHT_DYNSYM = 11


class Elf:
    """Raises struct.error if the file is cut short."""

    def __init__(self, path: str) -> None:
        self.loader: str | None = None
        self.code: list[tuple[int, int]] = []  # where it starts and ends in the file
        self._names = self._symbols = b""
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            width, machine, segments, sections, segment_count, section_count = _HEADER.unpack_from(
                data
            )
            self.is_64_bit: bool = width == _ELFCLASS64
            self.is_native: bool = self.is_64_bit and machine == _EM_X86_64
            self.is_loadable: bool = segment_count > 0
            if self.is_native:
                self._read_segments(data, segments, segment_count)
                self._read_symbols(data, sections, section_count)

    def mentions(self, name: str) -> bool:
        """Whether the name of a dynamic symbol or a needed library holds this text."""
        return name.encode() in self._names

    def defines(self, name: str) -> bool:
        """Whether the program exports this symbol, and so overrides every library's."""
        text = name.encode() + b"\0"
        return text in self._names and any(
            section and self._names.startswith(text, start)
            for start, section in _SYMBOL.iter_unpack(self._symbols)
        )

    def _read_segments(self, data: mmap.mmap, start: int, count: int) -> None:
        for kind, flags, offset, size in _table(data, _SEGMENT, start, count):
            if kind == _PT_LOAD and flags & _PF_X and offset + size <= len(data):
                self.code.append((offset, offset + size))
            if kind == _PT_INTERP:
                self.loader = os.fsdecode(data[offset : offset + size].partition(b"\0")[0])

    def _read_symbols(self, data: mmap.mmap, start: int, count: int) -> None:
        if start + count * _SECTION.size > len(data):
            return  # A program runs without its section table.
        sections = list(_table(data, _SECTION, start, count))
        for kind, offset, size, link in sections:
            if kind == _SHT_DYNSYM and link < count:
                _, names, names_size, _ = sections[link]
                self._symbols = data[offset : offset + size]
                self._names = data[names : names + names_size]


def _table(
    data: mmap.mmap, row: struct.Struct, start: int, count: int
) -> Iterator[tuple[int, ...]]:
    return (row.unpack_from(data, start + index * row.size) for index in range(count))
