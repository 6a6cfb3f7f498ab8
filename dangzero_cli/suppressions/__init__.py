"""Suppressions in Valgrind's format: reading, matching and writing them."""

from dangzero_cli.suppressions.entry import Suppression
from dangzero_cli.suppressions.generating import entries, generate
from dangzero_cli.suppressions.matching import match
from dangzero_cli.suppressions.reading import load

__all__ = ["Suppression", "entries", "generate", "load", "match"]
