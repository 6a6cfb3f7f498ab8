"""What a run found. Reporters read nothing else.

Strings hold the program's text as it is, with bytes that are not UTF-8 as surrogate escapes.
Pass them through `text.printable` before showing them. Run directories store these types by
their field names: add fields with defaults, and rename none.
"""

from dangzero_cli.model.finding import (
    Access,
    Finding,
    HeapObject,
    Holder,
    InputFile,
    Kind,
    LeakKind,
    LibcCall,
    Mismatch,
    Overrun,
    Parting,
    Process,
    Stacks,
    Start,
)
from dangzero_cli.model.report import Coverage, Crash, Gap, Report, Run, Scans
from dangzero_cli.model.stack import Excerpt, Frame, Module, Stack

__all__ = [
    "Access",
    "Coverage",
    "Crash",
    "Excerpt",
    "Finding",
    "Frame",
    "Gap",
    "HeapObject",
    "Holder",
    "InputFile",
    "Kind",
    "LeakKind",
    "LibcCall",
    "Mismatch",
    "Module",
    "Overrun",
    "Parting",
    "Process",
    "Report",
    "Run",
    "Scans",
    "Stack",
    "Stacks",
    "Start",
]
