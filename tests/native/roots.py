"""The places that tests/programs/roots.h can keep a pointer in."""

ROOTS = [
    "global",
    "stack",
    "tls",
    "thread-stack",
    "thread-tls",
    "register",
    "vector-register",
    "object",
    "large-object",
    "brk",
    "mmap",
    "shared-mmap",
    "read-only-mmap",
]
