"""What all test folders share: building programs, and running the installed CLI."""

from tests.support.cli import DANGZERO, Dangzero, Result
from tests.support.programs import ROOT, compile_program, marked_line, marked_lines, site
from tests.support.waiting import wait_until

__all__ = [
    "DANGZERO",
    "ROOT",
    "Dangzero",
    "Result",
    "compile_program",
    "marked_line",
    "marked_lines",
    "site",
    "wait_until",
]
