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


class Stack(NamedTuple):
    """`entry` is how the program entered the runtime, or None for a fault."""

    entry: str | None
    sites: tuple[Site, ...]

    @property
    def signature(self) -> tuple[object, ...]:
        """Equal in two runs, wherever the modules were loaded."""
        return self.entry, *((site.module, site.offset) for site in self.sites if site.module)


class Depot:
    """Stacks by id."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._entries = tables.layout.names("entry")
        self._sites: dict[int, Site] = {}

    def stack(self, stack_id: int) -> Stack:
        layout = self._tables.layout
        if stack_id < layout["entry_count"]:
            return Stack(self._entries.get(stack_id), ())
        address = self._tables.region("stacks").start + stack_id * layout["stack_unit"]
        header, width = self._tables.struct("stack", address), layout.size("stack.frame")
        data = self._tables.read(address + layout["stack.frame"], header["depth"] * width)
        ids = (number(data[at : at + width]) for at in range(0, len(data), width))
        return Stack(self._entries.get(header["entry"]), tuple(map(self._site, ids)))

    def biases(self) -> dict[str, int]:
        """Where each module that a stack has passed through was loaded."""
        table = self._tables.region("modules")
        count = len(table) // self._tables.layout.size("module")
        rows = self._tables.array("module", table.start, count)
        return {text(row.raw("path")): row["bias"] for row in rows if row.raw("path")[0]}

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
