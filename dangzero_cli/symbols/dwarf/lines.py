"""A unit's line table: its source files, and the file and line of each address."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from dangzero_cli.symbols.dwarf.codes import (
    DWARF_4,
    DWARF_5,
    Attribute,
    ExtendedLineOp,
    FileField,
    Form,
    LineOp,
)
from dangzero_cli.symbols.dwarf.cursor import Cursor, TruncatedError, Value, read_table
from dangzero_cli.symbols.dwarf.unit import Entry, Unit
from dangzero_cli.symbols.elf import UnreadableError
from dangzero_cli.symbols.range_map import RangeMap

LAST_OPCODE = 255
MD5_SIZE = 16

Row = tuple[int, int, int, int]  # address, file number, line, column


class SourceFile(NamedTuple):
    path: str
    md5: bytes | None = None


class Position(NamedTuple):
    """A place in the source. 0 stands for a line or column that the compiler did not give."""

    file: SourceFile | None = None
    line: int = 0
    column: int = 0


class LineTable:
    def __init__(self, unit: Unit, offset: int, code_start: int) -> None:
        self._unit = unit
        self._directory = unit.root.string(Attribute.COMP_DIR) or ""
        cursor = read_table(unit.file.section("line"), offset)
        self._files = self._read_header(cursor)
        self._sequences = RangeMap(
            (rows[0][0], rows[-1][0], rows)
            for rows in self._run(cursor)
            if rows[0][0] >= code_start
        )

    def call_site(self, inlined: Entry) -> Position:
        file = inlined.number(Attribute.CALL_FILE)
        return Position(
            None if file is None else self._files.get(file),
            inlined.number(Attribute.CALL_LINE) or 0,
            inlined.number(Attribute.CALL_COLUMN) or 0,
        )

    def find(self, address: int) -> Position:
        rows = self._sequences.get(address)
        if rows is None:
            return Position()
        _, file, line, column = rows[bisect_right(rows, address, key=itemgetter(0)) - 1]
        return Position(self._files.get(file), line, column)

    def _read_header(self, cursor: Cursor) -> dict[int, SourceFile]:
        version = cursor.fixed(2)
        cursor.at += 2 if version >= DWARF_5 else 0  # sizes of an address and a segment
        header_length = cursor.offset()
        program_at = cursor.at + header_length
        cursor.at += 3 if version >= DWARF_4 else 2  # instruction length, default_is_stmt
        self._line_base, self._line_range = cursor.fixed(1, signed=True), cursor.fixed(1)
        if not self._line_range:
            raise UnreadableError("a line range of 0")
        self._operand_counts = [0, *(cursor.fixed(1) for _ in range(cursor.fixed(1) - 1))]
        files = self._read_files(cursor) if version >= DWARF_5 else self._read_old_files(cursor)
        cursor.at = program_at
        return files

    def _read_old_files(self, cursor: Cursor) -> dict[int, SourceFile]:
        directories = ["", *iter(cursor.string, "")]
        files = {}
        for number, name in enumerate(iter(cursor.string, ""), start=1):
            directory, _time, _size = cursor.uleb(), cursor.uleb(), cursor.uleb()
            path = os.path.join(self._directory, _listed(directories, directory), name)
            files[number] = SourceFile(path)
        return files

    def _read_files(self, cursor: Cursor) -> dict[int, SourceFile]:
        paths = [path for path, _ in self._read_paths(cursor)]
        directories = [*paths[:1], *(os.path.join(paths[0], other) for other in paths[1:])]
        files = {}
        for number, (name, fields) in enumerate(self._read_paths(cursor)):
            directory = _listed(directories, fields.get(FileField.DIRECTORY, 0))
            md5 = fields.get(FileField.MD5)
            digest = md5.to_bytes(MD5_SIZE, "little") if md5 and md5 < 1 << 8 * MD5_SIZE else None
            files[number] = SourceFile(os.path.join(directory, name), digest)
        return files

    def _read_paths(self, cursor: Cursor) -> Iterator[tuple[str, dict[int, int]]]:
        forms = {cursor.uleb(): cursor.uleb() for _ in range(cursor.fixed(1))}
        for _ in range(min(cursor.uleb(), len(cursor.data))):
            if FileField.PATH not in forms:
                raise UnreadableError("a file without a path")
            fields = {field: cursor.number(form) for field, form in forms.items()}
            path = Value(forms[FileField.PATH], fields[FileField.PATH])
            if path.form == Form.STRING:
                yield Cursor(cursor.data, path.number).string(), fields
            else:
                yield self._unit.string(path), fields

    def _run(self, cursor: Cursor) -> Iterator[list[Row]]:
        """Runs the line program. Each sequence closes with a row for its end address."""
        while cursor.at < len(cursor.data):
            yield self._run_sequence(cursor)

    def _run_sequence(self, cursor: Cursor) -> list[Row]:  # noqa: C901 (one branch for each opcode)
        data, first_special = cursor.data, len(self._operand_counts)
        line_base, line_range = self._line_base, self._line_range
        rows: list[Row] = []
        address, file, line, column = 0, 1, 1, 0
        while True:
            try:
                opcode = data[cursor.at]
            except IndexError:
                raise TruncatedError from None
            cursor.at += 1
            if opcode >= first_special:
                address += (opcode - first_special) // line_range
                line += (opcode - first_special) % line_range + line_base
                rows.append((address, file, line, column))
            elif opcode == LineOp.SET_COLUMN:
                column = cursor.uleb()
            elif opcode == LineOp.ADVANCE_LINE:
                line += cursor.sleb()
            elif opcode == LineOp.COPY:
                rows.append((address, file, line, column))
            elif opcode == LineOp.SET_FILE:
                file = cursor.uleb()
            elif opcode == LineOp.EXTENDED:
                size = cursor.uleb()
                end = cursor.at + size
                extended, operand = cursor.fixed(1), data[cursor.at : end]
                cursor.at = end
                if extended == ExtendedLineOp.END_SEQUENCE:
                    return [*rows, (address, file, line, column)]
                if extended == ExtendedLineOp.SET_ADDRESS:
                    address = int.from_bytes(operand, "little")
            elif opcode != LineOp.NEGATE_STMT:
                address += self._advance(opcode, cursor)

    def _advance(self, opcode: int, cursor: Cursor) -> int:
        """Reads one of the other opcodes, and says how far it moves the address."""
        if opcode == LineOp.CONST_ADD_PC:
            return (LAST_OPCODE - len(self._operand_counts)) // self._line_range
        if opcode == LineOp.FIXED_ADVANCE_PC:
            return cursor.fixed(2)
        operands = [cursor.uleb() for _ in range(self._operand_counts[opcode])]
        return sum(operands[:1]) if opcode == LineOp.ADVANCE_PC else 0


def _listed(directories: list[str], number: int) -> str:
    if number >= len(directories):
        raise UnreadableError(f"no directory {number}")
    return directories[number]
