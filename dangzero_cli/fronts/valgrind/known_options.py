"""Valgrind's options that change nothing here, as of its version 3.25."""

# They tune Valgrind's own machinery, or its check for uninitialised values.
TUNING = frozenset(
    """
    alignment allow-mismatched-debuginfo aspace-minaddr avg-transtab-entry-size core-redzone-size
    debuginfo-server default-suppressions dsymutil enable-debuginfod error-limit
    expensive-definedness-checks extra-debuginfo-path fair-sched freelist-big-blocks freelist-vol
    ignore-range-below-sp ignore-ranges input-fd keep-debuginfo keep-stacktraces kernel-variant
    leak-check-heuristics main-stacksize max-stackframe max-threads merge-recursive-frames
    modify-fds num-transtab-sectors partial-loads-ok progress-interval px-default px-file-backed
    read-inline-info read-var-info realloc-zero-bytes-frees redzone-size require-text-symbol
    resync-filter run-cxx-freeres run-libc-freeres sanity-level scheduling-quantum show-emwarns
    sigill-diagnostics sim-hints smc-check soname-synonyms stats sym-offsets unw-stack-scan-frames
    unw-stack-scan-thresh valgrind-stacksize vex-guest-chase vex-guest-max-insns vex-iropt-level
    vex-iropt-register-updates vex-iropt-unroll-thresh vex-regalloc-version vgdb vgdb-poll
    vgdb-prefix vgdb-shadow-registers workaround-gcc296-bugs xtree-compress-strings
    xtree-leak-file xtree-memory-file
    """.split()  # noqa: SIM905
)

_UNINITIALISED = "dangzero does not check for uninitialised values"
_FILL = "dangzero does not fill blocks"
_DEBUGGER = "use `dangzero gdb` to stop at an error"
_TREE = "dangzero writes no execution trees"

# They ask for what we lack, unless their value is one of OFF.
LACKING = {
    "track-origins": _UNINITIALISED,
    "undef-value-errors": _UNINITIALISED,
    "track-fds": "dangzero does not check file descriptors",
    "show-realloc-size-zero": "dangzero does not report realloc of size 0",
    "malloc-fill": _FILL,
    "free-fill": _FILL,
    "vgdb-error": _DEBUGGER,
    "vgdb-stop-at": _DEBUGGER,
    "xtree-memory": _TREE,
    "xtree-leak": _TREE,
    "trace-malloc": "dangzero does not trace calls",
    "trace-syscalls": "dangzero does not trace calls",
    "trace-signals": "dangzero does not trace signals",
    "trace-children-skip-by-arg": "dangzero skips children by their path only",
}
OFF = ("no", "none", "")
