"""One-line bugs planted in libuv, and met by many of its own tests, are one finding each."""

import re
import shutil
import subprocess

import pytest

from tests.blame.common import parted_in
from tests.support import debian_sources

# The function, its file, a right line and the line that takes its place.
PLANTS = [
    ("uv__run_closing_handles", "core.c", "    p = q;\n", "    p = p->next_closing;\n"),
    (
        "uv__write_callbacks",
        "stream.c",
        "      req->cb(req, req->error);\n",
        "      req->cb(req, req->error);\n    req->send_handle = NULL;\n",
    ),
    ("uv__inotify_read", "linux-inotify.c", "      w->iterating = 1;\n", ""),
]
# By the file that has them. Each talks only to its own sockets.
TESTS = {
    "delayed-accept": ["delayed_accept"],
    "fs-event": ["fs_event_close_in_callback", "fs_event_watch_file", "fs_event_watch_file_twice"],
    "ping-pong": ["pipe_ping_pong", "pipe_ping_pong_vec", "tcp_ping_pong", "tcp_ping_pong_vec"],
    "shutdown-eof": ["shutdown_eof"],
    "tcp-close": ["tcp_close"],
}
NAMES = [name for group in TESTS.values() for name in group]
LIBRARY = """async core dl fs getaddrinfo getnameinfo loop-watcher loop pipe poll process
    random-devurandom signal stream tcp thread tty udp proctitle linux-core linux-inotify
    linux-syscalls procfs-exepath random-getrandom random-sysctl-linux epoll"""
RUNNER = ["run-tests", "runner", "runner-unix", "echo-server"]


def build(folder, *flags):
    shutil.copytree(debian_sources.fetch("libuv1"), folder, symlinks=True)
    for _, name, right, wrong in PLANTS:
        path = folder / "src/unix" / name
        assert path.read_text().count(right) == 1
        path.write_text(path.read_text().replace(right, wrong))
    sources = [*folder.glob("src/*.c"), *(f"src/unix/{name}.c" for name in LIBRARY.split())]
    sources += [f"test/{name}.c" for name in (*RUNNER, *(f"test-{each}" for each in TESTS))]
    # The runner names every test and helper, and most are not built.
    listing = folder / "test/test-list.h"
    others = rf"TEST_(ENTRY|ENTRY_CUSTOM|HELPER) *\((?!({'|'.join(NAMES)})\b)[^)]*\)"
    listing.write_text(re.sub(others, "", listing.read_text()))
    link = ["-no-pie", "-Wl,--unresolved-symbols=ignore-all", "-o", "run-tests"]
    command = ["gcc", "-g", "-w", "-D_GNU_SOURCE", "-Iinclude", "-Isrc", *flags, *sources, *link]
    subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def libuv(tmp_path_factory):
    return build(tmp_path_factory.mktemp("libuv") / "source")


def test_each_planted_bug_is_one_finding(dangzero, libuv):
    suite = ["sh", "-c", 'for test; do ./run-tests "$test"; done', "sh", *NAMES]

    first, going_on = (
        dangzero.run(*options, *suite, cwd=libuv, env={"UV_RUN_AS_ROOT": "1"}).findings
        for options in ([], ["--keep-going"])
    )

    for findings in (first, going_on):
        assert sorted(parted_in(each)[0] for each in findings) == sorted(each[0] for each in PLANTS)
    assert {each["bug"] for each in first} == {each["bug"] for each in going_on}
    assert sum(len(each["fingerprints"]) for each in going_on) > 10
