"""What Memcheck's command line asks for, with Memcheck's defaults."""

from typing import NamedTuple

from msgspec import Struct

from dangzero_cli.model import LeakKind

LEAK_KINDS: tuple[LeakKind, ...] = ("definite", "indirect", "possible", "reachable")
DEFAULT_LEAK_KINDS = frozenset(("definite", "possible"))


class Target(NamedTuple):
    """Where a log goes: `--log-fd=2` is ("fd", "2")."""

    form: str  # fd, file or socket
    name: str


class Settings(Struct, kw_only=True):
    """Named after the options."""

    arguments: list[str] = []  # the options as they were read, from every source
    program: tuple[str, ...] = ()
    request: str | None = None  # help or version
    lacking: dict[str, str] = {}  # a line for each option that asks for a check that we lack
    verbosity: int = 1
    log: Target = Target("fd", "2")
    xml_target: Target | None = None
    xml: bool = False
    xml_user_comment: str | None = None
    leak_check: str = "summary"
    leak_resolution: str = "high"
    show_leak_kinds: frozenset[str] = DEFAULT_LEAK_KINDS
    errors_for_leak_kinds: frozenset[str] = DEFAULT_LEAK_KINDS
    num_callers: int = 12
    trace_children: bool | None = None  # None is no, but nobody said so
    trace_children_skip: tuple[str, ...] = ()
    child_silent_after_fork: bool = False
    suppressions: list[str] = []
    gen_suppressions: bool = False
    error_exitcode: int = 0
    exit_on_first_error: bool = False
    error_markers: tuple[str, str] = ("", "")
    show_error_list: bool = False
    show_mismatched_frees: bool = True
    show_below_main: bool = False
    demangle: bool = True
    time_stamp: bool = False
    fullpath_after: list[str] = []

    @property
    def lists_leaks(self) -> bool:
        """Whether loss records are shown, and count as errors. Valgrind's XML always has them."""
        return self.leak_check == "full" or self.xml

    @property
    def quiet(self) -> bool:
        """-q."""
        return self.verbosity <= 0
