"""`dangzero-gdb`, driven as VS Code, CLion and a client of GDB's own DAP drive it."""

import json
import os
import pty
import re
import subprocess

import pytest

from tests.gdb.clients import FRONT, DapClient, MiClient
from tests.gdb.driver import at, program
from tests.support import ROOT

LAUNCH = json.loads((ROOT / "examples/launch.json").read_text())["configurations"]


def place(frame):
    return f"{os.path.basename(frame['fullname'])}:{frame['line']}"


def console(command):
    return f'-interpreter-exec console "{command}"'


def start_as_vs_code(client, binary, arguments, folder):
    """The C/C++ extension's commands, in its order. It always stops at `main` first."""
    (configuration,) = (each for each in LAUNCH if each["type"] == "cppdbg")
    assert configuration["miDebuggerPath"].endswith(FRONT.name)
    for command in (
        "-gdb-set mi-async on",
        *(each["text"] for each in configuration["setupCommands"]),
        console("set pagination off"),
        "-gdb-set auto-solib-add on",
        f"-environment-cd {folder}",
        f"-file-exec-and-symbols {binary}",
        f"-exec-arguments {arguments}",
        console("show architecture"),
        "-break-insert -f main",
    ):
        client.ask(command)
    assert client.resume("-exec-run")["bkptno"] == "1"
    client.ask("-break-delete 1")
    return client.resume("-exec-continue")


@pytest.fixture
def terminal():
    ends = pty.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


def test_vs_code_from_a_finding_back_to_the_free(dangzero, backend, terminal):
    options = ("--interpreter=mi", f"--tty={terminal}", f"--dangzero-backend={backend}")
    with MiClient(dangzero, *options) as client:
        stop = start_as_vs_code(client, program("stops.c"), "in_libc", dangzero.cwd)
        assert place(stop["frame"]) == at("stops.c", "STRLEN")
        assert stop["signal-meaning"].startswith("dangzero: use-after-free: read at offset 16")
        assert "It reads `account->name`" in client.console

        stop = client.resume(console("dz rerun free"))
        assert not client.was_ever_empty
        assert place(stop["frame"]) == at("stops.c", "FREE")
        assert "free is about to free" in stop["signal-meaning"]
        assert place(client.ask("-thread-info")["threads"][0]["frame"]) == at("stops.c", "FREE")
        stack = client.ask("-stack-list-frames 0 1000")["stack"]
        assert [(each["level"], each["func"]) for each in stack] == [
            ("0", "close_account"),
            ("1", "in_libc"),
            ("2", "main"),
        ]
        arguments = client.ask("-stack-list-arguments 0 0 2")["stack-args"]
        assert [each["args"] for each in arguments] == [["account"], [], ["argc", "argv"]]
        assert client.ask('-var-create - * "account->balance"')["value"] == "100"
        client.ask("-stack-select-frame 2")
        assert client.ask('-data-evaluate-expression "argc"')["value"] == "2"
        client.ask("-thread-select 1")
        assert client.ask("-stack-list-variables 0")["variables"] == [
            {"name": "account", "arg": "1"}
        ]

        assert client.resume("-exec-next")["frame"]["func"] == "close_account"
        assert place(client.resume("-exec-continue")["frame"]) == at("stops.c", "STRLEN")
        assert "debug_notice" not in client.console
        client.ask("-gdb-exit")
    assert [each["kind"] for each in dangzero.report()["findings"]] == ["use-after-free"]


@pytest.mark.parametrize("is_new", [False, True], ids=["gdb-13", "gdb-16"])
def test_clion_stops_at_a_double_free_and_at_an_overflow(dangzero, request, is_new):
    """It names the thread and the frame in each command, and may do without a shell."""
    env = {"DANGZERO_GDB": str(request.getfixturevalue("new_gdb"))} if is_new else {}
    with MiClient(dangzero, "--interpreter=mi2", env=env) as client:
        for command in (
            "-gdb-set print repeats 0",
            "-enable-pretty-printing",
            "-enable-frame-filters",
            "-gdb-set startup-with-shell off",
            "-gdb-set env LD_PRELOAD=libm.so.6",
            f"-file-exec-and-symbols {program('stops.c')}",
            "-exec-arguments double_free",
        ):
            client.ask(command)
        assert place(client.resume("-exec-run")["frame"]) == at("stops.c", "AGAIN")
        assert "libm.so" in str(client.ask("-file-list-shared-libraries"))
        assert client.ask("-stack-info-depth --thread 1")["depth"] == "2"
        (top,) = client.ask("-stack-list-frames --thread 1 0 0")["stack"]
        assert (top["level"], place(top)) == ("0", at("stops.c", "AGAIN"))
        assert client.ask('-var-create --thread 1 --frame 1 v * "argc"')["value"] == "2"

        client.ask("-exec-arguments overrun")
        client.resume("-exec-run")
        stop = client.resume('-interpreter-exec --thread 1 --frame 0 console "dz rerun overflow"')
        assert place(stop["frame"]) == at("stops.c", "OVERRUN")


def test_a_finding_in_a_child_is_one_stop(dangzero):
    with MiClient(dangzero, "-i", "mi", "--args", program("family.c"), "own") as client:
        assert place(client.resume("-exec-run")["frame"]) == at("family.c", "USE")
        assert place(client.ask("-stack-info-frame")["frame"]) == at("family.c", "USE")
        assert not client.stops


def test_commands_that_are_piped_in_at_once_wait_for_the_stop(dangzero):
    done = subprocess.run(
        [FRONT, "-nx", "-i=mi", "--args", program("stops.c"), "double_free"],
        input="-exec-run\n-stack-list-frames\n",
        env=dangzero.environment,
        capture_output=True,
        text=True,
    )
    assert re.search(r'\^done,stack=\[frame=\{level="0",addr="\w+",func="double_free"', done.stdout)


def test_a_program_that_cannot_be_checked_is_not_passed_off_as_clean(dangzero):
    with MiClient(dangzero, "-i=mi", program("stops.c", "-static")) as client:
        assert client.resume("-exec-run")["reason"] == "exited-normally"
        client.ask("-gdb-version")
        assert "nothing was checked" in client.console


def test_a_dap_client_from_a_finding_back_to_the_free(dangzero, backend, new_gdb):
    (configuration,) = (each for each in LAUNCH if each["type"] == "gdb")
    launch = configuration | {"program": str(program("stops.c")), "cwd": str(dangzero.cwd)}

    def top_frame():
        stopped = client.wait_for("stopped")
        frame = client.ask("stackTrace", threadId=stopped["threadId"])["stackFrames"][0]
        return frame["id"], f"{frame['source']['name']}:{frame['line']}"

    env = {"DANGZERO_GDB": str(new_gdb), "DANGZERO_BACKEND": backend}
    with DapClient(dangzero, env=env) as client:
        client.ask("initialize", adapterID="gdb", linesStartAt1=True)
        client.wait_for("initialized")
        client.send("launch", **launch | {"args": ["in_libc"], "env": {"ONLY": "this"}})
        client.ask("configurationDone")
        frame, where = top_frame()
        assert where == at("stops.c", "STRLEN")
        client.wait_for_words("It reads `account->name`")

        client.ask("evaluate", expression="dz rerun free", frameId=frame, context="repl")
        frame, where = top_frame()
        assert where == at("stops.c", "FREE")
        value = client.ask("evaluate", expression="account->id", frameId=frame, context="watch")
        assert value["result"] == "1"
        assert not {"exited", "terminated"} & {each["event"] for each in client.events}
        client.ask("disconnect", terminateDebuggee=True)


def test_it_is_gdb_to_those_who_ask_even_under_that_name(dangzero, tmp_path):
    (tmp_path / "gdb").symlink_to(FRONT)
    env = dangzero.environment | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert subprocess.check_output(["gdb", "--version"], env=env).startswith(b"GNU gdb")
    assert not dangzero.state.exists()
    batch = ["gdb", "-nx", "-batch", "-ex", "run", "--args", program("stops.c"), "use_after_free"]
    assert b"It reads `account->balance`" in subprocess.check_output(batch, env=env)


@pytest.mark.parametrize(
    ("argument", "env", "words"),
    [
        ("--dangzero-mode=fast", {}, "'fast' is not one of"),
        ("-i=mi", {"DANGZERO_GDB": "/nowhere/gdb"}, "DANGZERO_GDB must name a GDB"),
    ],
)
def test_bad_settings(dangzero, argument, env, words):
    done = subprocess.run(
        [FRONT, argument], env=dangzero.environment | env, capture_output=True, text=True
    )
    assert done.returncode
    assert words in done.stderr
