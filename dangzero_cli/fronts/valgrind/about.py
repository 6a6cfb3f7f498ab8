"""What the front says of itself."""

# The Valgrind whose output ours was compared with. Scripts parse this to choose their options.
_LIKE = "3.19.0"

PREAMBLE = (
    "dangzero, a heap debugger, in the place of Memcheck, a memory error detector",
    "It does not check uninitialised values, the stack, or most reads past a live block",
)

HELP = """\
usage: dangzero-valgrind [options] prog-and-args

Runs a program under dangzero, with the command line and the output of Valgrind's Memcheck.
Options are also read from ~/.valgrindrc, $VALGRIND_OPTS and ./.valgrindrc.

  -q, -s, --version, --tool=memcheck
  --log-file=FILE (with %p and %q{VAR}), --log-fd=N, --log-socket=ADDRESS:PORT
  --xml=yes, --xml-file=FILE, --xml-fd=N, --xml-socket=ADDRESS:PORT, --xml-user-comment=TEXT
  --error-exitcode=N, --exit-on-first-error=no|yes, --error-markers=BEGIN,END
  --leak-check=no|summary|full, --leak-resolution=low|med|high
  --show-leak-kinds=KINDS, --errors-for-leak-kinds=KINDS
      KINDS is all, none, or some of definite,indirect,possible,reachable
  --show-reachable=no|yes, --show-possibly-lost=no|yes, --show-mismatched-frees=no|yes
  --trace-children=no|yes, --trace-children-skip=PATTERNS, --child-silent-after-fork=no|yes
  --suppressions=FILE, --gen-suppressions=no|yes|all
  --num-callers=N, --fullpath-after=TEXT, --show-below-main=no|yes, --demangle=no|yes
  --time-stamp=no|yes

Options that only tune Valgrind are accepted. The variables of `dangzero run` apply, as in
DANGZERO_BOUNDS=after or DANGZERO_OUT=DIR. `dangzero report html` explains the errors."""


def version() -> str:
    """In the form of a distribution's build of Valgrind."""
    from importlib import metadata

    return f"valgrind-{_LIKE}-dangzero-{metadata.version('dangzero')}"
