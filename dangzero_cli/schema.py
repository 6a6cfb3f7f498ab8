"""The tables in native/schema/, which the runtime's C includes too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dangzero_cli import resources

_DECLARATION = re.compile(r'^([A-Z]+)\(((?:"[^"]*"|[^")])*)\)', re.MULTILINE)
_ARGUMENT = re.compile(r'"([^"]*)"|([^",\s][^",]*)')


class OptionSpec(NamedTuple):
    """A row of options.def, which explains the traits."""

    name: str
    default: bool | int | str
    traits: frozenset[str]
    help: str
    greatest: int | None = None
    choices: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return f"DANGZERO_{self.name.upper()}"


class KindSpec(NamedTuple):
    """A row of kinds.def, which explains the traits."""

    name: str
    traits: frozenset[str]
    weakness: int  # its number in the Common Weakness Enumeration
    title: str
    description: str
    cure: str


def _rows(file: str) -> Iterator[tuple[str, list[str]]]:
    for macro, arguments in _DECLARATION.findall((resources.SCHEMA_DIRECTORY / file).read_text()):
        yield macro, [text or word for text, word in _ARGUMENT.findall(arguments)]


def _traits(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Z_]+", text))


def _option(macro: str, row: list[str]) -> OptionSpec:
    name, *values, traits, text = row
    flag = OptionSpec(name, False, _traits(traits), text)
    if macro == "NUMBER":
        return flag._replace(default=int(values[0]), greatest=int(values[1]))
    if macro == "CHOICE":
        choices = tuple(values[0].split("|"))
        return flag._replace(default=choices[0], choices=choices)
    return flag._replace(default=values[0]) if macro == "TEXT" else flag


OPTIONS = {row[0]: _option(macro, row) for macro, row in _rows("options.def")}
KINDS = {
    row[1]: KindSpec(row[1], _traits(row[2]), int(row[3]), *row[4:])
    for macro, row in _rows("kinds.def")
    if macro == "KIND"
}
ACCESSES = tuple(row[1] for macro, row in _rows("kinds.def") if macro == "ACCESS")
# What the program is or does, and the cure.
OBSTACLES = {
    row[0]: (row[1], row[2]) for macro, row in _rows("obstacles.def") if macro == "OBSTACLE"
}
SANITIZERS = {row[0]: row[1] for macro, row in _rows("obstacles.def") if macro == "SANITIZER"}
FOREIGN_LOADERS = {row[1]: row[0] for macro, row in _rows("obstacles.def") if macro == "LOADER"}


def options_with(trait: str) -> list[OptionSpec]:
    return [option for option in OPTIONS.values() if trait in option.traits]
