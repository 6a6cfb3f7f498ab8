"""A test program with its arguments, and the finding that we expect of it."""

from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, compile_program, marked_line, site

PROGRAMS = ROOT / "tests/programs"
FINDING_STATUS = 66
MARKS = {"access": "USE", "free": "FREE", "alloc": "ALLOC"}
LIBRARY = ("-shared", "-fPIC")


def build(source, *flags, **options):
    """Compile a file of tests/programs."""
    return compile_program(PROGRAMS / source, *flags, **options)


def statuses(stdout):
    """From a program that prints the name and the exit status of each of its children."""
    return {name: int(status) for name, status in map(str.split, stdout.splitlines())}


def assert_marked(stack, source, mark):
    """The stack's innermost frame in this file of tests/programs is on the marked line."""
    path = PROGRAMS / source
    assert site(stack, path)["line"] == marked_line(path, mark), f"{mark}: {stack}"


@dataclass(frozen=True)
class Bug:
    """What a finding must say. The default is the bug that most programs have."""

    kind: str = "use-after-free"
    access: str | None = "read"
    size: int | None = 24
    offset: int | None = 8
    stacks: tuple[str, ...] = ("access", "free", "alloc")

    def assert_matches(self, finding, source):
        """The finding is this bug, and its stacks lead to the lines marked in `source`."""
        assert (finding["kind"], finding["access"]) == (self.kind, self.access)
        for role in self.stacks:
            assert_marked(finding["stacks"][role], source, MARKS[role])

    def assert_object(self, finding):
        """The finding names an object of this size and, where we can know it, this offset."""
        if self.size is None:
            assert finding["object"] is None
        else:
            assert finding["object"]["size"] == self.size
            assert self.offset in (None, finding["object"]["offset"])


@dataclass(frozen=True)
class Case:
    """One run of a program. Without a `bug`, it must do just what it does natively."""

    source: str
    arguments: tuple = ()
    bug: Bug | None = None
    flags: tuple = ()
    marks: str | None = None  # the file with the marked lines, if not `source`
    status: int | None = None  # if not the usual one

    @property
    def name(self):
        words = (Path(word).name for word in map(str, (*self.flags, *self.arguments)))
        return " ".join([self.source, *words])

    @property
    def command(self):
        return [str(build(self.source, *self.flags)), *map(str, self.arguments)]


def variants(source, arguments, **fields):
    """One case for each of the words in `arguments`."""
    return [Case(source, (argument,), **fields) for argument in arguments.split()]
