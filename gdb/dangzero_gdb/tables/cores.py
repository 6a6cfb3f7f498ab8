"""Giving the views back to a core file that the kernel or `gcore` wrote.

They leave views out, as each would cost a page for every object. A copy gets segments for them
that share the bytes of the canonical heap, as the runtime's own cores have from the start.
"""

from __future__ import annotations

import bisect
import itertools
import mmap
import os
import shutil
import struct
from collections.abc import Iterator
from typing import NamedTuple

from dangzero_gdb.errors import RefusalError, UnreadableError
from dangzero_gdb.tables import contents
from dangzero_gdb.tables.findings import recent_findings
from dangzero_gdb.tables.heap import Heap, View
from dangzero_gdb.tables.layout import MAGIC, PAGE, WORD, Layout, Tables

_IDENTITY = b"\x7fELF\x02\x01"
_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_NOTE = struct.Struct("<III")
_ET_CORE, _EM_X86_64, _PT_LOAD, _PT_NOTE, _NT_FILE = 4, 62, 1, 4, 0x46494C45
_READ_ONLY, _READ_WRITE = 4, 6
_MANY_SEGMENTS = 0xFFFF  # the true count is then in the first section header
_MAX_EXACT_SEGMENTS = 8192  # native/src/heap/aliased/dump.c says why
_RUNTIME = b"libdangzero"
_NOTE_NAME = b"CORE".ljust(8, b"\0")


class _Header(NamedTuple):
    identity: bytes
    type: int
    machine: int
    version: int
    entry: int
    segments_at: int
    sections_at: int
    flags: int
    size: int
    segment_size: int
    segment_count: int
    section_size: int
    section_count: int
    names_index: int


class _Segment(NamedTuple):
    type: int
    flags: int
    position: int
    address: int
    physical: int
    stored: int
    size: int
    alignment: int


class _File(NamedTuple):
    start: int
    end: int
    first_page: int
    name: bytes

    @property
    def is_ours(self) -> bool:
        """The heap or the journal."""
        return self.name == b"/dev/zero (deleted)" or self.name.endswith(b"/journal")


class Core:
    """An ELF core file of an x86-64 process."""

    def __init__(self, path: str) -> None:
        self._path = path
        try:
            with open(path, "rb") as file:
                self._data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
            self._header = _Header(*_HEADER.unpack_from(self._data))
            self._segments = self._read_segments()
            self._files_at, self._files = self._read_files()
        except OSError as error:
            raise RefusalError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, OverflowError, struct.error) as error:
            raise RefusalError(
                f"{path} is not a whole core file of an x86-64 process; "
                "if it is compressed, unpack it first"
            ) from error
        loads = (each for each in self._segments if each.type == _PT_LOAD)
        self._loads = sorted(loads, key=lambda each: each.address)
        self._starts = [each.address for each in self._loads]

    @property
    def program(self) -> str | None:
        """The executable's path: the lowest file that is mapped."""
        names = (each.name for each in self._files if not each.is_ours)
        return next(map(os.fsdecode, names), None)

    def find_descriptor(self) -> int | None:
        """Its address, which the library on disk need not know any more."""
        for file in self._files:
            load = self._load_at(file.start) if _RUNTIME in file.name else None
            if load and load.flags == _READ_WRITE:
                found = self._data.find(MAGIC, load.position, load.position + load.stored)
                if found >= 0:
                    return load.address + found - load.position
        return None

    def copy_with_views(self, descriptor: int, copy: str) -> bool:
        """False, with no copy made, if the core lacks nothing."""
        tables = Tables(self._read, Layout(self._read, descriptor))
        aliases = tables.region("aliases")
        others = [each for each in self._segments if each.address not in aliases]
        # Only the runtime starts with its notes.
        is_runtimes = any(each.position == _HEADER.size for each in self._segments)
        if is_runtimes or not aliases:
            return False
        try:
            shutil.copyfile(self._path, copy)
            self._rewrite(copy, others + self._view_segments(tables) + self._freed_segment(tables))
        except OSError as error:
            raise RefusalError(
                f"cannot write a copy of the core file to {copy}: {error.strerror}; "
                "set TMPDIR to a directory that has room"
            ) from error
        return True

    def _read_segments(self) -> list[_Segment]:
        header = self._header
        kind = (header.identity[: len(_IDENTITY)], header.type, header.machine)
        if kind != (_IDENTITY, _ET_CORE, _EM_X86_64):
            raise ValueError
        count = header.segment_count
        if count == _MANY_SEGMENTS:
            count = _SECTION.unpack_from(self._data, header.sections_at)[7]
        places = range(header.segments_at, header.segments_at + count * _SEGMENT.size)
        return [_Segment(*_SEGMENT.unpack_from(self._data, at)) for at in places[:: _SEGMENT.size]]

    def _notes(self) -> Iterator[tuple[int, range]]:
        for segment in self._segments:
            at = segment.position
            while segment.type == _PT_NOTE and at < segment.position + segment.stored:
                name_size, size, kind = _NOTE.unpack_from(self._data, at)
                start = at + _NOTE.size + _aligned(name_size)
                yield kind, range(start, start + size)
                at = start + _aligned(size)

    def _read_files(self) -> tuple[range, list[_File]]:
        place = next((place for kind, place in self._notes() if kind == _NT_FILE), None)
        if not place:
            return range(0), []
        note = self._data[place.start : place.stop]
        names_at = (2 + 3 * struct.unpack_from("<Q", note)[0]) * WORD
        ranges = struct.iter_unpack("<QQQ", note[2 * WORD : names_at])
        names = note[names_at:].split(b"\0")
        return place, [_File._make((*each, name)) for each, name in zip(ranges, names)]

    def _load_at(self, address: int) -> _Segment | None:
        index = bisect.bisect_right(self._starts, address) - 1
        load = self._loads[index] if index >= 0 else None
        return load if load and address - load.address < load.size else None

    def _read(self, address: int, size: int) -> bytes:
        found = b""
        while len(found) < size:
            load = self._load_at(address + len(found))
            if not load or load.position + load.stored > len(self._data):
                raise UnreadableError(address + len(found))
            offset = address + len(found) - load.address
            count = min(size - len(found), load.size - offset)
            end = load.position + min(offset + count, load.stored)
            found += self._data[load.position + offset : end].ljust(count, b"\0")
        return found

    def _view_segments(self, tables: Tables) -> list[_Segment]:
        heap = Heap(tables)
        runs = {view: _live_runs(heap, view) for view in heap.views}
        if sum(map(len, runs.values())) > _MAX_EXACT_SEGMENTS:
            victims = [each.address for each in recent_findings(tables)]
            for view, pages in runs.items():
                if pages and not any(0 <= each - view.base < view.reach * PAGE for each in victims):
                    runs[view] = [range(pages[0].start, pages[-1].stop)]
        return [self._mirror(view, run) for view, pages in runs.items() for run in pages]

    def _freed_segment(self, tables: Tables) -> list[_Segment]:
        """The last finding's object, if the runtime had saved its contents."""
        target = next((each.target for each in recent_findings(tables)), None)
        saved = target and contents.saved_place(tables, target)
        load = self._load_at(saved.start) if saved else None
        if not (target and saved and load):
            return []
        position, size = load.position + saved.start - load.address, len(saved)
        return [_Segment(_PT_LOAD, _READ_ONLY, position, target.address, 0, size, size, 1)]

    def _mirror(self, view: View, pages: range) -> _Segment:
        offset, size = pages.start * PAGE, len(pages) * PAGE
        heap = self._load_at(view.span + offset)
        if not heap or view.span + offset + size > heap.address + heap.stored:
            raise RefusalError(
                f"{self._path} lacks the heap, which is anonymous shared memory; "
                "leave bit 1 of /proc/PID/coredump_filter set, or use `dangzero run --core`"
            )
        position = heap.position + view.span + offset - heap.address
        return _Segment(_PT_LOAD, _READ_WRITE, position, view.base + offset, 0, size, size, 1)

    def _rewrite(self, path: str, segments: list[_Segment]) -> None:
        segments_at = len(self._data) + -len(self._data) % WORD
        header = self._header._replace(
            segments_at=segments_at,
            segment_count=min(len(segments), _MANY_SEGMENTS),
            sections_at=segments_at + len(segments) * _SEGMENT.size,
            section_size=_SECTION.size,
            section_count=1,
            names_index=0,
        )
        count = len(segments) if header.segment_count == _MANY_SEGMENTS else 0
        with open(path, "r+b") as file:
            file.write(_HEADER.pack(*header))
            file.seek(segments_at)
            file.writelines(_SEGMENT.pack(*each) for each in segments)
            file.write(_SECTION.pack(0, 0, 0, 0, 0, 0, 0, count, 0, 0))
            if any(each.is_ours for each in self._files):
                file.seek(self._files_at.start - _NOTE.size - len(_NOTE_NAME))
                file.write(self._files_note())

    def _files_note(self) -> bytes:
        """Without the runtime's mappings, whose files GDB would look for. A blank note follows."""
        files = [each for each in self._files if not each.is_ours]
        page_size = self._data[self._files_at.start + WORD : self._files_at.start + 2 * WORD]
        ranges = b"".join(struct.pack("<QQQ", *each[:3]) for each in files)
        names = b"".join(each.name + b"\0" for each in files)
        note = struct.pack("<Q", len(files)) + page_size + ranges + names
        padded = note.ljust(_aligned(len(note)), b"\0")
        rest = _aligned(len(self._files_at)) - len(padded) - _NOTE.size
        header = _NOTE.pack(len(b"CORE\0"), len(note), _NT_FILE) + _NOTE_NAME
        return header + padded + _NOTE.pack(0, rest, 0)


def _aligned(size: int) -> int:
    """As the parts of a note are."""
    return size + -size % 4


def _live_runs(heap: Heap, view: View) -> list[range]:
    live = bytearray(view.reach)
    for each in heap.live_in(view):
        first, last = ((at - view.base) // PAGE for at in (each.address, each.address + each.size))
        live[first : last + 1] = b"\1" * (last + 1 - first)
    groups = itertools.groupby(range(len(live)), key=live.__getitem__)
    runs = (list(pages) for is_live, pages in groups if is_live)
    return [range(pages[0], pages[-1] + 1) for pages in runs]
