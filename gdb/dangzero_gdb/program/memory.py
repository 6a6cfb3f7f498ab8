"""Searching the program's memory for pointers."""

import contextlib
import re
import struct
from collections.abc import Iterator

import gdb
from dangzero_gdb.errors import UnreadableError
from dangzero_gdb.program.runtime import ask, connection, read
from dangzero_gdb.tables.layout import PAGE, WORD

# The two bytes above an address may hold a tag.
_ADDRESS_BYTES = 6
_ADDRESSES = 1 << 8 * _ADDRESS_BYTES
_CHUNK = 4 << 20
_REMOTE_WINDOW = 16 << 10
_PRESENT_OR_SWAPPED = 62  # the lowest of the two bits, in /proc/PID/pagemap

_CORE_SEGMENT = re.compile(r"(0x\w+)->(0x\w+) at \w+: load\w+ (?!.*READONLY).*HAS_CONTENTS")
_MAPPING = re.compile(r"^\s*(0x\w+)\s+(0x\w+)\s+\w+\s+\w+\s+r(.)..[ \t]*(.*)", re.MULTILINE)
_DEVICE = re.compile(r"/dev/(?!zero|shm/)|/sys/|anon_inode:|\[v")


def data_ranges() -> list[range]:
    """The memory in which the program can have stored a pointer."""
    if connection() == "core":
        found = _CORE_SEGMENT.findall(ask("maintenance info sections"))
    else:
        found = [
            (start, end)
            for start, end, mode, name in _MAPPING.findall(ask("info proc mappings"))
            if (mode == "w" or not name) and not _DEVICE.match(name)
        ]
    return [range(int(start, 16), int(end, 16)) for start, end in found]


def pointers_to(wanted: range, area: range) -> Iterator[tuple[int, int]]:
    """The place and the value of each aligned word in `area` that is an address in `wanted`."""
    low = next(n for n in range(WORD) if (wanted[-1] >> 8 * n) - (wanted[0] >> 8 * n) <= 1)
    highs = sorted({wanted[0] >> 8 * low, wanted[-1] >> 8 * low})
    needles = [high.to_bytes(_ADDRESS_BYTES - low, "little") for high in highs]
    for start, data in _contents(area, needles):
        for needle in needles:
            at = -1
            while (at := data.find(needle, at + 1)) >= 0:
                if (at - low) % WORD == 0:
                    value = struct.unpack_from("<Q", data, at - low)[0] % _ADDRESSES
                    if value in wanted:
                        yield start + at - low, value


def _contents(area: range, needles: list[bytes]) -> Iterator[tuple[int, bytes]]:
    remote, native = connection().endswith("remote"), connection() == "native"
    for start in area[::_CHUNK]:
        chunk = range(start, min(start + _CHUNK, area.stop))
        if remote:
            for window in _windows_with(needles, chunk):
                yield from _readable(window)
        elif not (native and len(area) > _CHUNK and _is_untouched(chunk)):
            yield from _readable(chunk)


def _windows_with(needles: list[bytes], chunk: range) -> list[range]:
    """gdbserver searches much faster than it sends."""
    starts, windows = set(), chunk[::_REMOTE_WINDOW]
    for needle in needles:
        at = chunk.start
        while at < chunk.stop:
            try:
                hit = gdb.selected_inferior().search_memory(at, chunk.stop - at, needle)
            except gdb.error:
                return [chunk]
            if hit is None:
                break
            starts.add(start := windows[(hit - chunk.start) // _REMOTE_WINDOW])
            at = start + _REMOTE_WINDOW
    return [range(start, min(start + _REMOTE_WINDOW, chunk.stop)) for start in sorted(starts)]


def _is_untouched(chunk: range) -> bool:
    """A language runtime may reserve gigabytes that it never uses."""
    path = f"/proc/{gdb.selected_inferior().pid}/pagemap"
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as pagemap:
        pagemap.seek(chunk.start // PAGE * WORD)
        entries = memoryview(pagemap.read(len(chunk) // PAGE * WORD)).cast("Q")
        return len(entries) > 0 and not max(entries) >> _PRESENT_OR_SWAPPED
    return False


def _readable(area: range) -> Iterator[tuple[int, bytes]]:
    try:
        yield area.start, read(area.start, len(area))
    except UnreadableError:
        if half := len(area) // PAGE // 2 * PAGE:
            yield from _readable(area[:half])
            yield from _readable(area[half:])
