"""One ELF file: its identity, its links to debug files and the bytes of its sections."""

import io
import lzma
import os
import stat
import struct
import weakref
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, BinaryIO, Self

import zstandard
from elftools.dwarf.callframe import CallFrameInfo, RegisterRule
from elftools.dwarf.structs import DWARFStructs
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from dangzero_cli.symbols import access

COMPRESS_ZSTD = 2  # ELFCOMPRESS_ZSTD
ZDEBUG_HEADER_SIZE = 12  # "ZLIB" and the size, in the old .zdebug_* sections
SEARCH_CHUNK = 8 << 20
STRING_CHUNK = 512  # holds nearly every name in one read


class UnreadableError(Exception):
    """A file is damaged, or lacks a part. Those who read one catch this and make do with less."""


@contextmanager
def _in_library() -> Iterator[None]:
    """Only for calls to pyelftools and the unpackers, which fail on damage in any way at all."""
    try:
        yield
    except Exception as error:
        raise UnreadableError(str(error)) from error


def unpack_rows(row: struct.Struct, data: bytes) -> Iterator[tuple[int, ...]]:
    if len(data) % row.size:
        raise UnreadableError("a table ends within a row")
    return row.iter_unpack(data)


class Section:
    """A stretch of a stream, read on demand: debug sections can be larger than memory.

    Not mapped, as a file that is overwritten meanwhile would kill us with SIGBUS.
    """

    def __init__(self, stream: BinaryIO, start: int, size: int) -> None:
        self._stream = stream
        self._start = start
        self.size = size

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(io.BytesIO(data), 0, len(data))

    def read(self, offset: int = 0, size: int | None = None) -> bytes:
        """Up to `size` bytes, and never any beyond the section."""
        left = self.size - offset
        if offset < 0 or left <= 0:
            return b""
        try:
            self._stream.seek(self._start + offset)
            return self._stream.read(left if size is None else min(size, left))
        except OSError as error:
            raise UnreadableError(error.strerror) from error

    def part(self, offset: int, size: int) -> "Section":
        return Section(self._stream, self._start + offset, min(size, self.size - offset))

    def positions(self, pattern: bytes) -> Iterator[int]:
        """Each offset at which these bytes stand."""
        for start in range(0, self.size, SEARCH_CHUNK):
            chunk, at = self.read(start, SEARCH_CHUNK + len(pattern) - 1), -1
            while (at := chunk.find(pattern, at + 1)) >= 0:
                yield start + at

    def string(self, offset: int) -> str:
        size = STRING_CHUNK
        while (end := (chunk := self.read(offset, size)).find(0)) < 0:
            if len(chunk) < size:
                raise UnreadableError("string runs past its section")
            size *= 8
        return os.fsdecode(chunk[:end])


class ElfFile:
    """A 64-bit little-endian ELF file, held open so that a rebuild cannot swap it under us."""

    def __init__(self, path: str, stream: BinaryIO) -> None:
        self.path = path
        self._stream = stream
        self.close = weakref.finalize(self, stream.close)
        self._whole = Section(stream, 0, stream.seek(0, os.SEEK_END))
        with _in_library():
            self._elf = ELFFile(stream)
        if self._elf.elfclass != 64 or not self._elf.little_endian:
            raise UnreadableError("not an x86-64 file")
        self._sections: dict[str, list[Section]] = {}

    @cached_property
    def _headers(self) -> dict[str, list[Any]]:
        headers = defaultdict(list)
        with _in_library():
            sections = list(self._elf.iter_sections())
        for section in sections:
            if section["sh_type"] != "SHT_NOBITS":
                headers[section.name.replace(".zdebug_", ".debug_")].append(section)
        return dict(headers)

    def has(self, name: str) -> bool:
        return name in self._headers

    def sections(self, name: str) -> list[Section]:
        """Every section of this name, decompressed."""
        if name not in self._sections:
            self._sections[name] = [self._load(header) for header in self._headers.get(name, [])]
        return self._sections[name]

    def section(self, name: str) -> Section:
        """The section of this name, empty if there is none."""
        return next(iter(self.sections(name)), NO_SECTION)

    def _load(self, header: Any) -> Section:
        stored = self._whole.part(header["sh_offset"], header["sh_size"])
        if header.name.startswith(".zdebug_"):
            return Section.of(_unpacked(zlib.decompress, stored.read(ZDEBUG_HEADER_SIZE)))
        if not header.compressed:
            return stored
        layout = self._elf.structs.Elf_Chdr
        packed = stored.read(layout.sizeof())
        if int.from_bytes(stored.read(0, 4), "little") == COMPRESS_ZSTD:
            unpacker = zstandard.ZstdDecompressor().decompressobj(read_across_frames=True)
            return Section.of(_unpacked(unpacker.decompress, packed))
        return Section.of(_unpacked(zlib.decompress, packed))

    @cached_property
    def build_id(self) -> str | None:
        notes = (note for note in self._notes() if note["n_type"] == "NT_GNU_BUILD_ID")
        with _in_library():
            return next((str(note["n_desc"]) for note in notes), None)

    def _notes(self) -> Iterator[Any]:
        for header in self._headers.get(".note.gnu.build-id", []):
            yield from header.iter_notes()
        # A linker script may have put the note in a section of another name.
        for segment in self._segments("PT_NOTE"):
            yield from segment.iter_notes()

    @cached_property
    def _loaded(self) -> list[Any]:
        return [segment.header for segment in self._segments("PT_LOAD")]

    def _segments(self, kind: str) -> list[Any]:
        with _in_library():
            return list(self._elf.iter_segments(kind))

    def _segment(self, kind: str) -> Any:
        for segment in self._segments(kind):
            return segment
        raise UnreadableError(f"no {kind}")

    def at_address(self, address: int, size: int) -> bytes:
        """The bytes that the loader would put there."""
        for segment in self._loaded:
            if 0 <= address - segment.p_vaddr < segment.p_filesz:
                return self._whole.read(segment.p_offset + address - segment.p_vaddr, size)
        return b""

    def unwind_index(self) -> tuple[int, bytes]:
        """The address and the contents of .eh_frame_hdr."""
        segment = self._segment("PT_GNU_EH_FRAME")
        return segment["p_vaddr"], self.at_address(segment["p_vaddr"], segment["p_filesz"])

    def saved_registers(self, fde: int, address: int) -> dict[int, int]:
        """Where the code at `address` keeps its caller's registers: DWARF's number for each, and
        its distance from the caller's stack pointer. `fde` is the address of its unwind entry."""
        if not (headers := self._headers.get(".eh_frame")):
            return {}
        start, data = headers[0]["sh_addr"], self.section(".eh_frame").read()
        with _in_library():
            layout = DWARFStructs(little_endian=True, dwarf_format=32, address_size=8)
            table = CallFrameInfo(io.BytesIO(data), len(data), start, layout, for_eh_frame=True)
            # The public way decodes every entry, which takes seconds.
            entry: Any = table._parse_entry_at(fde - start)
            if address - entry["initial_location"] >= entry["address_range"]:
                return {}
            row = [each for each in entry.get_decoded().table if each["pc"] <= address][-1]
        rules = ((number, rule) for number, rule in row.items() if isinstance(number, int))
        return {number: rule.arg for number, rule in rules if rule.type == RegisterRule.OFFSET}

    @cached_property
    def thread_block_size(self) -> int:
        """An executable's thread-local variables start so far below the thread pointer."""
        segment = self._segment("PT_TLS")
        return int(segment["p_memsz"] + -segment["p_memsz"] % (segment["p_align"] or 1))

    @cached_property
    def code_start(self) -> int:
        """The lowest address of any code. Linkers point what they discard below it."""
        starts = [segment.p_vaddr for segment in self._loaded if segment.p_flags & P_FLAGS.PF_X]
        return max(int(min(starts, default=0)), int(self._elf["e_ehsize"]))

    def dynamic_symbols(self) -> tuple[Section, Section]:
        """The table of dynamic symbols and its strings, even without section headers."""
        if self._headers.keys() - {""}:
            return self.section(".dynsym"), self.section(".dynstr")
        dynamic = self._segment("PT_DYNAMIC")
        with _in_library():
            _, table_at = dynamic.get_table_offset("DT_SYMTAB")
            _, strings_at = dynamic.get_table_offset("DT_STRTAB")
            table_size = dynamic.num_symbols() * self._elf.structs.Elf_Sym.sizeof()
        if table_at is None or strings_at is None:
            raise UnreadableError("no dynamic symbols")
        whole = self._whole
        return whole.part(table_at, table_size), whole.part(strings_at, whole.size)

    def checksum(self) -> int:
        """The CRC by which .gnu_debuglink identifies a debug file."""
        self._stream.seek(0)
        crc = 0
        while chunk := self._stream.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
        return crc

    def embedded_symbols(self) -> "ElfFile | None":
        """The small symbol file that Fedora and its kin pack into stripped binaries."""
        packed = self.section(".gnu_debugdata").read()
        if not packed:
            return None
        return ElfFile(self.path, io.BytesIO(_unpacked(lzma.decompress, packed)))

    def status(self) -> os.stat_result:
        return os.fstat(self._stream.fileno())


NO_SECTION = Section.of(b"")


def _unpacked(unpack: Callable[[bytes], bytes], packed: bytes) -> bytes:
    with _in_library():
        return unpack(packed)


def open_elf(path: str) -> ElfFile | None:
    """The file at `path`, or None if it is missing or is no ELF file that we can read."""
    try:
        if "\0" in path or not stat.S_ISREG(os.stat(path).st_mode):
            return None
        elf = ElfFile(path, access.open_file(path))
        _ = elf.build_id
    except (OSError, UnreadableError):
        return None
    return elf
