"""Each function of glibc that starts or ends a program, or changes a signal's mask or action.

A new glibc may bring one. This fails until the runtime wraps it, or it is listed with its reason.
"""

import re
import subprocess

from dangzero_cli import resources
from tests.native.cases import build

# Whole words of a name, but for the prefixes that glibc runs together with what follows.
SUSPECT = re.compile(
    r"exec(?!options)|spawn|fork|clone|system$|popen|wordexp|daemon|exit|abort|"
    r"(^|_)(sig(?!nbit)|.?signal)|jmp|context|pause|^wait|^p(poll|select)|_pwait|^syscall$",
    re.IGNORECASE,
)
NEEDS_NO_WRAPPER = {
    "only builds or reads a value": (
        r"posix_spawn(attr|_file_actions)_\w+|pthread_attr_[gs]etsigmask_np|_*sig(add|del|empty|fill"
        r"|and|or|isempty)set|_*sigismember|sig(abbrev|descr)_np|psignal|(get|make)context"
        r"|_*(sig)?setjmp|sigpending|__libc_(current_sigrt(min|max)|allocate_rtsig)"
    ),
    "only sends or takes a signal": (r"gsignal|(pthread_)?sigqueue|pidfd_send_signal|signalfd"),
    "only registers a handler": r"\w*at(_quick_)?exit\w*|on_exit|pthread_atfork",
    "ends by exit or SIGABRT, where the last checks run": r"abort|pthread_exit|thrd_exit",
    "shares the caller's heap, and has nothing of its own to check": r"_*vfork",
    "restores a mask that never has our signals, which the witness notices": r"_*(sig)?longjmp\w*",
    "keeps the handler that is there": r"siginterrupt",
    "cannot be linked to any more, or always fails": r"sigvec|sigstack|sigreturn|_IO_popen",
    "another name for waiting, which only loses the cause of a child's death": r"__wait(pid)?",
    "has nothing to do with processes or signals": (
        r"re_exec|regexec|rexec(_af)?|svc_exit|__cyg_profile_func_exit|cnd_signal"
    ),
}


def functions(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    rows = [line.split() for line in listing.splitlines()]
    return {
        name.partition("@")[0]
        for _, kind, name in rows
        if kind in "TWi" and "GLIBC_PRIVATE" not in name
    }


def libc():
    listing = subprocess.check_output(["ldd", build("exec/hello.c")], text=True)
    return re.search(r"libc\.so\.6 => (\S+)", listing)[1]


def is_excused(name):
    return any(re.fullmatch(pattern, name) for pattern in NEEDS_NO_WRAPPER.values())


def test_each_is_wrapped_or_has_a_reason():
    suspects = set(filter(SUSPECT.search, functions(libc())))
    ours = functions(resources.runtime_library())

    assert {"execve", "wordexp", "_Exit", "sighold", "sysv_signal", "swapcontext"} <= suspects
    assert sorted(name for name in suspects - ours if not is_excused(name)) == []
    assert sorted(filter(is_excused, ours & suspects)) == []


def test_pidfd_spawn_is_wrapped_and_fails_as_expected_without_a_libc_that_has_it(dangzero):
    """Debian 12's has not, so a library stands in for glibc 2.39."""
    program = build("exec/pidfd_spawn.c")
    newer_libc = build("exec/pidfd_spawn.c", "-DLIBRARY", "-shared", "-fPIC")
    if "pidfd_spawn" not in functions(libc()):
        assert dangzero.run("--strict", program, "/bin/true").stdout == "ENOSYS\n"
    result = dangzero.run(program, build("detect/read.c"), env={"LD_PRELOAD": str(newer_libc)})
    assert result.finding["kind"] == "use-after-free"
    assert result.run["unchecked"] == []
