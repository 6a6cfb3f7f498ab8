"""Names, lines and source for the addresses that the runtime records."""

from dangzero_cli.symbols.symbolizer import Symbolizer

__all__ = ["Symbolizer"]
