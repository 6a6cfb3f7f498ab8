"""The stack depot."""

from __future__ import annotations

from typing import NamedTuple

from dangzero_gdb.tables.layout import Tables, number, text


class Site(NamedTuple):
    """An address inside a calling or faulting instruction."""

    address: int
    module: str | None
    offset: int
    unloaded: bool
    build_id: str = ""


class ScriptFrame(NamedTuple):
    """A frame of an interpreter. A line that is not known is 0."""

    function: str
    file: str
    line: int


class Stack(NamedTuple):
    """`entry` is how the program entered the runtime, or None for a fault."""

    entry: str | None
    sites: tuple[Site, ...]
    script: tuple[ScriptFrame, ...] = ()

    @property
    def signature(self) -> tuple[object, ...]:
        """Equal in two runs, wherever the modules were loaded."""
        return self.entry, *((site.module, site.offset) for site in self.sites if site.module)


class Depot:
    """Stacks by id."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._entries = tables.layout.names("entry")
        self._word_size = tables.layout.size("stack.frame")
        self._sites: dict[int, Site] = {}

    def stack(self, stack_id: int) -> Stack:
        layout = self._tables.layout
        if stack_id < layout["entry_count"]:
            return Stack(self._entries.get(stack_id), ())
        entry, ids = self._ids(stack_id)
        if entry != layout["kept_with_script"]:
            return Stack(self._entries.get(entry), tuple(map(self._site, ids)))
        native, script = ids
        frames = tuple(map(self._script_frame, self._ids(script)[1]))
        return self.stack(native)._replace(script=frames)

    def biases(self) -> dict[str, int]:
        """Where each module that a stack has passed through was loaded."""
        table = self._tables.region("modules")
        count = len(table) // self._tables.layout.size("module")
        rows = self._tables.array("module", table.start, count)
        return {text(row.raw("path")): row["bias"] for row in rows if row.raw("path")[0]}

    def _entry(self, entry_id: int) -> tuple[int, bytes]:
        """What kind of entry it is, and its words."""
        layout = self._tables.layout
        address = self._tables.region("stacks").start + entry_id * layout["stack_unit"]
        header = self._tables.struct("stack", address)
        size = header["depth"] * self._word_size
        return header["entry"], self._tables.read(address + layout["stack.frame"], size)

    def _ids(self, entry_id: int) -> tuple[int, list[int]]:
        (entry, data), size = self._entry(entry_id), self._word_size
        return entry, [number(data[at : at + size]) for at in range(0, len(data), size)]

    def _script_frame(self, frame_id: int) -> ScriptFrame:
        data = self._entry(frame_id)[1]
        function, file, *_ = map(text, data[self._word_size :].split(b"\0"))
        return ScriptFrame(function, file, number(data[: self._word_size]))

    def _site(self, site_id: int) -> Site:
        if site_id not in self._sites:
            row = self._tables.row("sites", "site", site_id)
            unloaded, address = divmod(row["address"], self._tables.layout["site_unloaded"])
            site = Site(address, None, address, bool(unloaded))
            if row["module"]:
                module = self._tables.row("modules", "module", row["module"])
                site = site._replace(
                    module=module.text("path"),
                    offset=address - module["bias"],
                    build_id=module.text("build_id"),
                )
            self._sites[site_id] = site
        return self._sites[site_id]
