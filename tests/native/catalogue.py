"""The programs that every backend and mechanism must get right, by topic."""

import signal
from dataclasses import replace

from tests.native.cases import LIBRARY, Bug, Case, build, variants

MIB = 1 << 20
READ = Bug()
DOUBLE_FREE = Bug("double-free", "free", offset=0)
NEVER_ALLOCATED = Bug("invalid-free", "free", size=None, stacks=("access",))
SHARED_BUG = {"bug": READ, "marks": "bug.h"}
FORKS = "fork _Fork clone SYS_fork SYS_clone SYS_clone3"


def interface():
    return [
        Case("interface/edge_cases.c"),
        Case("interface/errno_kept.c"),
        Case("interface/calloc_zeroes.c"),
        Case("interface/realloc_keeps_contents.c"),
        Case("interface/alignment.c"),
        Case("interface/usable_size.c"),
        Case("interface/sparse_giant.c"),
        Case("interface/large_reuse.c"),
        Case("interface/glibc_extras.c"),
        Case("interface/libc_allocations.c"),
        Case("interface/string_functions.c"),
        Case("interface/foreign_code.c"),
        Case("interface/operators.cpp"),
        Case("interface/own_operator_new.cpp"),
    ]


def detection():
    interior = Bug("invalid-free", "free", 100, 16, stacks=("access", "alloc"))
    in_call = Bug(access="syscall", stacks=("free", "alloc"))
    writes_out = (
        "fclose pclose fcloseall fflush-all fflush_unlocked rewind fseek freopen setvbuf exit getc"
    )
    return [
        Case("detect/read.c", bug=READ),
        Case("detect/read.c", bug=READ, flags=("-no-pie",)),
        Case("detect/write_after_reuse.c", bug=Bug(access="write", size=40, offset=39)),
        *variants("detect/update.c", "subtract add swap", bug=Bug(stacks=("free", "alloc"))),
        Case("detect/read_in_libc.c", bug=Bug(size=22, offset=None)),
        Case("detect/virtual_call.cpp", bug=Bug(size=16, offset=0)),
        Case("detect/aligned.c", bug=Bug(size=512, offset=511)),
        Case("detect/page_aligned.c", bug=Bug(size=100, offset=99)),
        Case("detect/mmap_after_free.c", bug=Bug(size=4 * MIB, offset=MIB)),
        Case("detect/large_after_reuse.c", bug=Bug(size=MIB)),
        Case("detect/coroutine.c", bug=READ),
        Case("detect/after_main.c", bug=READ),
        Case("detect/realloc_same_size.c", bug=Bug(size=64, offset=0)),
        Case("detect/realloc_shrinks_large.c", bug=Bug(size=MIB, offset=100)),
        Case("detect/realloc_to_zero.c", bug=Bug(size=32, offset=0)),
        Case("detect/realloc_of_freed.c", bug=DOUBLE_FREE),
        Case("detect/double_free.c", bug=DOUBLE_FREE),
        Case("detect/double_free_empty.c", bug=Bug("double-free", "free", 0, 0)),
        Case("detect/double_free_large.c", bug=Bug("double-free", "free", MIB, 0)),
        Case("detect/free_stack.c", bug=NEVER_ALLOCATED),
        Case("detect/free_global.c", bug=NEVER_ALLOCATED),
        Case("detect/free_mapping.c", bug=NEVER_ALLOCATED),
        Case("detect/free_wild.c", bug=NEVER_ALLOCATED),
        Case("detect/free_interior.c", bug=interior),
        Case("syscalls/freed_path.c", bug=Bug(access="syscall", size=10, offset=0)),
        *variants("syscalls/without_efault.c", "discarded end-of-file short", bug=in_call),
        *variants(
            "syscalls/stream_buffer.c", writes_out, bug=replace(in_call, size=1024, offset=0)
        ),
        Case("syscalls/stream_buffer.c", ("flushed",)),
        Case("syscalls/unused_pointer.c"),
        Case("syscalls/cancellation.c", flags=("-fexceptions",)),
    ]


def fork():
    in_stack = Bug(size=48 << 10, offset=24 << 10)
    return [
        *variants("fork/separate_heaps.c", FORKS),
        *variants("fork/heap_to_kernel.c", FORKS),
        *variants("fork/dangles_in_child.c", FORKS, bug=READ),
        *variants("fork/one_instant.c", "fork _Fork clone"),
        Case("fork/dangles_in_parent.c", bug=READ),
        Case("fork/freed_in_grandchild.c", bug=READ),
        Case("fork/daemon.c", bug=READ, status=0),
        Case("fork/outside_main.c"),
        Case("fork/from_coroutine.c"),
        *variants("fork/from_thread_on_heap_stack.c", "aligned unaligned", bug=in_stack),
        Case("fork/from_many_threads.c"),
        Case("fork/from_signal_handler.c"),
        Case("fork/handlers.c"),
        Case("fork/shared_memory_children.c"),
    ]


def execs():
    replaced = "execve execve-null execle execvpe fexecve execveat posix_spawn posix_spawnp"
    cleared = "execv execvp execl execlp system popen SYS_execve"
    starts = "small-stack restored cancelled left"
    return [
        *variants("exec/cleared_environment.c", f"{replaced} {cleared}", **SHARED_BUG),
        Case("exec/cleared_environment.c", ("wordexp",), status=0, **SHARED_BUG),
        *variants("exec/starts.c", starts, flags=("-Wl,-z,now",)),
    ]


def threads():
    return [
        Case("threads/sixty_four.c"),
        Case("threads/endings.c"),
        Case("threads/exit_while_allocating.c"),
        Case("threads/locks_on_heap.c"),
        Case("threads/three_threads.c", bug=READ),
        Case("threads/smallest_stack.c", bug=READ),
        Case("threads/fault_together.c", bug=READ),
        Case("threads/free_together.c", bug=DOUBLE_FREE),
    ]


def signals():
    blocking = (
        "sigprocmask pthread_sigmask thread-attribute handler-mask sigsuspend pselect"
        " sigblock timer-thread swapcontext inherited"
    )
    by_libc = "longjmp siglongjmp in-handler sighold sigset sigignore __sigaction sigpause sigwait"
    as_without_us = "exec system popen spawn sigwait other-thread signalfd unblock"
    segfaults = "null stack thread-stack raise protected-object blocked ignored"
    return [
        Case("signals/handler_contract.c"),
        Case("signals/handler_edits_context.c"),
        Case("signals/mask_reads_back.c"),
        Case("signals/timer_storm.c"),
        Case("signals/ignored.c", **SHARED_BUG),
        *variants("signals/own_handler.c", "sigaction signal sysv_signal sigset", **SHARED_BUG),
        *variants("signals/blocked.c", blocking, **SHARED_BUG),
        *variants("signals/left_blocked.c", by_libc, **SHARED_BUG),
        *variants("signals/as_without_us.c", as_without_us),
        *variants("signals/alternate_stack.c", "small heap in-handler in-child", **SHARED_BUG),
        *variants("signals/crash.c", segfaults, status=128 + signal.SIGSEGV),
        Case("signals/crash.c", ("bus",), status=128 + signal.SIGBUS),
        Case("signals/crash.c", ("abort",), status=128 + signal.SIGABRT),
        Case("signals/crash.c", ("trap",), status=128 + signal.SIGTRAP),
    ]


def process():
    disturbances = (
        "close-everything reuse-descriptors exhaust-descriptors change-directory drop-privileges"
        " mlockall mlock forbid-files"
    )
    return [
        *variants("process/disturbed.c", disturbances, **SHARED_BUG),
        Case("process/locked_object.c", (24,), READ),
        Case("process/locked_object.c", (200000,), Bug(size=100000)),
        Case("process/advice.c"),
        Case("process/own_mapping.c", ("private",)),
        Case("process/protection.c"),
        Case("process/untouched.c"),
    ]


def loading():
    plugin = build("loading/plugin.c", *LIBRARY)
    early = ("-Wl,--no-as-needed", build("loading/early_library.c", *LIBRARY))
    history = {"bug": Bug(stacks=("free", "alloc")), "marks": "loading/plugin.c"}
    return [
        Case("loading/before_constructors.c", **SHARED_BUG),
        Case("exec/hello.c", flags=early, **SHARED_BUG),
        Case("loading/lookups.c"),
        Case("loading/own_wrappers.c", flags=("-rdynamic",)),
        Case("loading/run_path.c", flags=(f"-Wl,-rpath,{plugin.parent}",)),
        *[
            Case("loading/plugin_host.c", (way, plugin), **history)
            for way in ("plain", "deepbind", "lazy-deepbind", "unloaded")
        ],
    ]


TOPICS = [interface, detection, fork, execs, threads, signals, process, loading]


def correct_cases():
    """The cases of all topics that have no bug."""
    return [case for topic in TOPICS for case in topic() if case.bug is None]
