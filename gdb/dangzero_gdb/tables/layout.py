"""The descriptor that native/src/debugger/descriptor.c exports."""

import os
import struct
from collections.abc import Callable
from dataclasses import dataclass

from dangzero_gdb.errors import RefusalError

Read = Callable[[int, int], bytes]

PAGE = 4096
WORD = 8
SYMBOL = "dangzero_descriptor"
MAGIC = b"dangzero descriptor".ljust(24, b"\0")
VERSION = 1

_HEADER = struct.Struct("<24sQ")
_ITEM = struct.Struct("<48sQQ")
_MAX_ITEMS = 256


class Layout:
    """Constants, addresses and offsets by name."""

    def __init__(self, read: Read, address: int) -> None:
        magic, version = _HEADER.unpack(read(address, _HEADER.size))
        if magic != MAGIC:
            raise RefusalError(
                "the libdangzero.so on disk is not the one in this process; "
                "put that one back, or open a core file with `dangzero core FILE`"
            )
        if version != VERSION:
            raise RefusalError(
                f"this process has another version of the runtime (layout {version}, and this "
                f"extension reads {VERSION}); use the extension that came with that runtime"
            )
        items = _ITEM.iter_unpack(read(address + _HEADER.size, _MAX_ITEMS * _ITEM.size))
        self._items: dict[str, tuple[int, int]] = {
            text(name): (value, size) for name, value, size in items
        }

    def __getitem__(self, name: str) -> int:
        return self._items[name][0]

    def __contains__(self, name: str) -> bool:
        """A core file may be older than the extension."""
        return name in self._items

    def size(self, name: str) -> int:
        return self._items[name][1]

    def names(self, group: str) -> dict[int, str]:
        """The members of an enumeration, by value."""
        prefix = f"{group}:"
        return {
            value: name.removeprefix(prefix)
            for name, (value, _) in self._items.items()
            if name.startswith(prefix)
        }


def text(field: bytes) -> str:
    """The C string in a field."""
    return os.fsdecode(field.partition(b"\0")[0])


def number(field: bytes) -> int:
    return int.from_bytes(field, "little")


@dataclass(frozen=True)
class Struct:
    """A copy of one of the runtime's structures."""

    layout: Layout
    name: str
    data: bytes

    def __getitem__(self, field: str) -> int:
        return number(self.raw(field))

    def raw(self, field: str) -> bytes:
        start = self.layout[f"{self.name}.{field}"]
        return self.data[start : start + self.layout.size(f"{self.name}.{field}")]

    def text(self, field: str) -> str:
        return text(self.raw(field))

    def part(self, field: str, name: str) -> "Struct":
        """A field that is a `struct name` itself."""
        return Struct(self.layout, name, self.raw(field))


class Tables:
    """The runtime's memory at one stop."""

    def __init__(self, read: Read, layout: Layout) -> None:
        self.read = read
        self.layout = layout
        count = layout.size("regions") // layout.size("region")
        self.regions = [
            range(region["base"], region["base"] + region["used"])
            for region in self.array("region", layout["regions"], count)
        ]

    def region(self, name: str) -> range:
        return self.regions[self.layout[f"region:{name}"]]

    def has_region(self, name: str) -> bool:
        return f"region:{name}" in self.layout and bool(self.region(name))

    def variable(self, name: str) -> int:
        return number(self.read(self.layout[name], self.layout.size(name)))

    def text(self, name: str) -> str:
        """A variable that is an array of characters."""
        return text(self.read(self.layout[name], self.layout.size(name)))

    def state(self, field: str) -> bytes:
        """A field of `struct debug_state`."""
        return self.read(self.state_address(field), self.layout.size(f"debug_state.{field}"))

    def state_address(self, field: str) -> int:
        return self.layout["state"] + self.layout[f"debug_state.{field}"]

    def journal_address(self, word: str) -> int:
        """Where a word is that all processes of the run share."""
        return self.variable("journal") + self.layout[f"journal:{word}"] * WORD

    def array(self, name: str, address: int, count: int) -> list[Struct]:
        size = self.layout.size(name)
        data = self.read(address, count * size) if count else b""
        return [Struct(self.layout, name, data[at : at + size]) for at in range(0, len(data), size)]

    def struct(self, name: str, address: int) -> Struct:
        return self.array(name, address, 1)[0]

    def row(self, region: str, name: str, index: int) -> Struct:
        """Entry `index` of a table of `struct name`."""
        return self.struct(name, self.region(region).start + index * self.layout.size(name))
