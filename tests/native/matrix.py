"""Generates one program that holds each kind of bug at each size, and the correct twin of each.

The program runs each in a child, and prints its name and exit status.
"""

from dataclasses import dataclass

from tests.native.cases import PROGRAMS

# Around the borders of size classes, pages, and the largest object that is packed with others.
SIZES = (2, 24, 256, 4095, 4096, 10000, 131071, 131072, 1 << 20)

LANGUAGES = {
    "c": {
        "new": "opaque(malloc({size}))",
        "delete": "free(opaque({pointer}))",
        "resize": "opaque(realloc(opaque(p), {size} * 2))",
    },
    "cpp": {
        "new": "opaque(new char[{size}])",
        "delete": "delete[] opaque({pointer})",
        "resize": "opaque(new char[{size} * 2]); delete[] opaque(p)",
    },
}

RUN_IN_CHILD = r"""
static void run_in_child(const char *name, void (*function)(void)) {
    pid_t child = fork();
    if (child == 0) {
        function();
        exit(0);
    }
    dprintf(STDOUT_FILENO, "%s %d\n", name, status_of(child));
}"""


@dataclass(frozen=True)
class Kind:
    """The statements that follow the allocation of `p`, and what the finding says of the bug."""

    kind: str
    access: str
    offset: str
    bug: tuple[str, ...]
    twin: tuple[str, ...]


FREE = "{delete_p}; /* FREE */"
KINDS = {
    "read": Kind(
        *("use-after-free", "read", "last"),
        bug=(FREE, "READ(p + {last}); /* USE */"),
        twin=("READ(p + {last});", "{delete_p};"),
    ),
    "write": Kind(
        *("use-after-free", "write", "first"),
        bug=(FREE, "char *q = {new};", "WRITE(p); /* USE */"),
        twin=("{delete_p};", "char *q = {new};", "WRITE(q);"),
    ),
    "call": Kind(
        *("use-after-free", "execute", "first"),
        bug=(FREE, "((void (*)(void))opaque(p))(); /* USE */"),
        twin=("{delete_p};", "((void (*)(void))opaque((void *)getpid))();"),
    ),
    "resized": Kind(
        *("use-after-free", "read", "first"),
        bug=("char *q = {resize}; /* FREE */", "READ(p); /* USE */"),
        twin=("char *q = {resize};", "READ(q);"),
    ),
    "syscall": Kind(
        *("use-after-free", "syscall", "first"),
        bug=(FREE, 'read(open("/dev/zero", O_RDONLY), p, {size}); /* USE */'),
        twin=('CHECK(read(open("/dev/zero", O_RDONLY), p, {size}) == {size});', "{delete_p};"),
    ),
    "double_free": Kind(
        *("double-free", "free", "first"),
        bug=(FREE, "char *q = {new};", "{delete_p}; /* USE */"),
        twin=("{delete_p};", "p = {new};", "{delete_p};"),
    ),
    "interior_free": Kind(
        *("invalid-free", "free", "last"),
        bug=("p += {last};", "{delete_p}; /* USE */"),
        twin=("p = opaque(p + {last}) - {last};", "{delete_p};"),
    ),
    "overrun": Kind(
        *("heap-overflow", "write", "end"),
        bug=("*(volatile char *)(p + {size}) = 0;", "{delete_p};"),
        twin=("*(volatile char *)(p + {last}) = 0;", "{delete_p};"),
    ),
}


@dataclass(frozen=True)
class Cell:
    """One kind of bug at one size."""

    name: str
    kind: Kind
    size: int

    @property
    def twin(self):
        return f"{self.name}_twin"

    @property
    def offset(self):
        return {"first": 0, "last": self.size - 1, "end": self.size}[self.kind.offset]

    def mark(self, role):
        """The comment that marks this cell's ALLOC, FREE or USE line."""
        return f"{role} {self.name.upper()}"


CELLS = [Cell(f"{name}_{size}", kind, size) for name, kind in KINDS.items() for size in SIZES]


def source(language):
    """The program's text."""
    functions = []
    calls = []
    for cell in CELLS:
        bug = ("char *p = {new}; /* ALLOC */", *cell.kind.bug)
        twin = ("char *p = {new};", *cell.kind.twin)
        for name, statements in ((cell.name, bug), (cell.twin, twin)):
            functions.append(_function(name, statements, cell, LANGUAGES[language]))
            calls.append(f'    run_in_child("{name}", {name});')
    main = [RUN_IN_CHILD, "int main(void) {", *calls, "}"]
    return "\n".join([f'#include "{PROGRAMS / "testing.h"}"', *functions, *main, ""])


def _function(name, statements, cell, spelling):
    words = {
        "size": cell.size,
        "last": cell.size - 1,
        "new": spelling["new"].format(size=cell.size),
        "resize": spelling["resize"].format(size=cell.size),
        "delete_p": spelling["delete"].format(pointer="p"),
    }
    body = "".join(f"    {statement.format(**words)}\n" for statement in statements)
    for role in ("ALLOC", "FREE", "USE"):
        body = body.replace(f"/* {role} */", f"/* {cell.mark(role)} */")
    # The last statement keeps the one before it from becoming a tail call, which leaves no frame.
    return f"static NOINLINE void {name}(void) {{\n{body}    opaque(p);\n}}"
