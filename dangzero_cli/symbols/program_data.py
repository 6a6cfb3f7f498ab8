"""Putting questions about data to the binaries of one process."""

from collections.abc import Callable, Mapping, Sequence

from dangzero_cli.model import Frame, Module
from dangzero_cli.symbols.binary import Answer, Binary
from dangzero_cli.symbols.dwarf.debug_info import DebugInfo
from dangzero_cli.symbols.dwarf.variables import Scope
from dangzero_cli.symbols.symbolizer import Symbolizer


class ProgramData:
    """`modules` are by path. Each answer is None where the binary cannot give one."""

    def __init__(self, symbols: Symbolizer, modules: Mapping[str, Module], ran_at: float) -> None:
        self._symbols = symbols
        self._modules = modules
        self._ran_at = ran_at

    def ask_binary(
        self, path: str | None, question: Callable[[Binary], Answer | None]
    ) -> Answer | None:
        module = self._modules.get(path or "")
        return self._symbols.ask(module, self._ran_at, question) if module else None

    def ask_scope(
        self, frames: Sequence[Frame], index: int, question: Callable[[Scope], Answer | None]
    ) -> Answer | None:
        """Of the function of `frames[index]`."""
        frame, depth = frames[index], 0
        while depth < index and frames[index - depth - 1].inlined:
            depth += 1

        def ask(debug_info: DebugInfo) -> Answer | None:
            scopes = debug_info.scopes(frame.offset or 0)
            return question(scopes[depth]) if depth < len(scopes) else None

        return self.ask_binary(frame.module, lambda binary: binary.ask(ask)) if frame.line else None
