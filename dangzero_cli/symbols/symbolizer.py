"""From a module and an address to the frames of the model."""

import os
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from dangzero_cli.common import call_sites
from dangzero_cli.common.ownership import Ownership, is_system_binary
from dangzero_cli.model import Frame, Module
from dangzero_cli.symbols import access, hints, names, sources
from dangzero_cli.symbols.binary import Answer, Binary, Lack
from dangzero_cli.symbols.dwarf.debug_info import Call
from dangzero_cli.symbols.dwarf.lines import Position
from dangzero_cli.symbols.symbol_table import Symbol

OPEN_BINARIES = 64  # a test suite can run thousands, and each holds a few descriptors

# Without a build id, the time of its last change stands for one. The last is `trusts`' answer.
_Build = tuple[Module, float, bool]


class Symbolizer:
    """Reads each binary once. What cannot be read or trusted is left unnamed, and never raises.

    `ran_at` is when the process used the module, in Unix seconds. It matters only for a binary
    without a build id, which is not trusted if it has been changed since. A module whose path
    `trusts` refuses is read, with its debug files and sources, only as far as every user could.
    """

    def __init__(
        self,
        source_map: Sequence[tuple[str, str]] = (),
        trusts: Callable[[str], bool] = lambda _: True,
        ownership: Ownership | None = None,
    ) -> None:
        self._ownership = ownership or Ownership()
        self._trusts = trusts
        self._source_map = sources.SourceMap(source_map)
        self._open: dict[_Build, Binary] = {}  # the longest unused first
        self._frames: dict[tuple[_Build, int], tuple[Frame, ...]] = {}

    def frames(
        self, module: Module, address: int, ran_at: float | None = None
    ) -> tuple[Frame, ...]:
        """The calls that are under way at an ELF address, innermost first. Never empty."""
        build = self._build(module, ran_at)
        if build is None:
            return (self._unnamed(module, address),)
        if (build, address) not in self._frames:
            with access.limited_to_public_files(not build[2]):
                binary = self._binary(build)
                frames = self._look_up(binary, module, address)
            if binary.was_overwritten():
                return (self._unnamed(module, address),)
            self._frames[build, address] = frames
        return self._frames[build, address]

    def script_frame(self, function: str, file: str, line: int) -> Frame:
        """A frame of an interpreter."""
        path = self._source_map.apply(file) if os.path.isabs(file) else file
        with access.limited_to_public_files(not self._trusts(file)):
            source = sources.excerpt(path, line, None) if os.path.isabs(path) else None
        is_user = self._ownership.is_user_script(path)
        return Frame(
            function=function, file=path, line=line or None, is_user=is_user, source=source
        )

    def variable(
        self, module: Module, address: int, ran_at: float | None = None
    ) -> tuple[str, int] | None:
        """The global that holds an ELF address, and the offset in it."""
        build = self._build(module, ran_at)
        symbols = self._binary(build).symbols.variables(address) if build else []
        return (names.of_variable(symbols), address - symbols[0].start) if symbols else None

    def ask(
        self, module: Module, ran_at: float | None, question: Callable[[Binary], Answer | None]
    ) -> Answer | None:
        """None if the binary is not the one that ran."""
        if (build := self._build(module, ran_at)) is None:
            return None
        with access.limited_to_public_files(not build[2]):
            binary = self._binary(build)
            answer = question(binary)
        return None if binary.was_overwritten() else answer

    def hint(self, module: Module, ran_at: float | None = None) -> str | None:
        """A sentence on why the module's frames have no lines, and on the cure."""
        build = self._build(module, ran_at)
        lack = self._binary(build).lack if build else Lack.SAME_BUILD
        if build and not build[2] and lack is Lack.FILE and os.path.exists(module.path):
            lack = Lack.PERMISSION
        return hints.hint(module.path, lack) if lack else None

    def source_hint(self, frame: Frame) -> str | None:
        """A warning if the frame's source file was changed after the build."""
        if not (frame.source and frame.file and frame.module and frame.is_user):
            return None
        return hints.edited_source(frame.file, frame.module)

    def _build(self, module: Module, ran_at: float | None) -> _Build | None:
        """None if the file is newer than the process, and no build id tells whether it differs."""
        trusted = self._trusts(module.path)
        if module.build_id or not os.path.exists(module.path):
            return module, 0, trusted
        changed_at = os.path.getctime(module.path)
        return None if ran_at and int(changed_at) > ran_at else (module, changed_at, trusted)

    def _binary(self, build: _Build) -> Binary:
        binary = self._open.pop(build, None)
        if binary and binary.was_overwritten():
            binary.close()
            binary = None
        if len(self._open) == OPEN_BINARIES:
            self._open.pop(next(iter(self._open))).close()
        with access.limited_to_public_files(not build[2]):
            self._open[build] = binary or Binary(build[0], self._source_map)
        return self._open[build]

    def _look_up(self, binary: Binary, module: Module, address: int) -> tuple[Frame, ...]:
        *inlined, outermost = binary.calls(address) or [Call(Position())]
        innermost, *others = (
            *(self._frame(module, address, call, [], inlined=True) for call in inlined),
            self._frame(module, address, outermost, binary.symbols.functions(address)),
        )
        code = binary.code_up_to(address + 1, call_sites.LONGEST_CALL)
        return replace(innermost, indirect=call_sites.is_indirect(code)), *others

    def _frame(
        self,
        module: Module,
        address: int,
        call: Call,
        symbols: list[Symbol],
        *,
        inlined: bool = False,
    ) -> Frame:
        name = names.of_function(call, symbols)
        file, line, column = call.position
        path = self._source_path(file.path, module) if file else None
        source = None
        if file and path and os.path.isabs(path):
            source = sources.excerpt(path, line, file.md5)
        symbol = name.mangled or name.shown
        is_user = self._ownership.is_user_code(module.path, path, symbol, has_source=bool(source))
        return Frame(
            function=name.shown,
            mangled=name.mangled,
            aliases=name.aliases,
            file=path,
            line=line or None,
            column=column or None,
            module=module.path,
            offset=address,
            inlined=inlined,
            is_user=is_user,
            source=source,
            function_offset=address - symbols[0].start if symbols else None,
            traits=sources.traits(path, line, name.shown) if path and source and is_user else None,
        )

    def _unnamed(self, module: Module, address: int) -> Frame:
        is_user = self._ownership.is_user_code(module.path, None, None, has_source=False)
        return Frame(module=module.path, offset=address, is_user=is_user)

    def _source_path(self, recorded: str, module: Module) -> str:
        path = self._source_map.apply(recorded)
        if os.path.isabs(path) or is_system_binary(module.path):
            return path
        return sources.beside_binary(path, module.path)
