"""Under root, a child may drop to another user and exec. No other user can touch the run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.common import copy_of_the_cli
from tests.support import DANGZERO

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize("mode", [0o700, 0o755])
def test_a_child_that_drops_privilege_is_still_checked(bugs, public_path, mode):
    program = shutil.copy(bugs, public_path)
    os.chmod(program, 0o755)
    home = public_path / "home"
    cli = ["env", f"XDG_STATE_HOME={home}", *copy_of_the_cli(home)]
    home.chmod(mode)
    # As a user who is not part of the run, look for anything to write to.
    search = '"$@" find "$0" /tmp/dangzero-0 -writable 2>/dev/null'
    script = f'echo "$DANGZERO_JOURNAL"; {search}; "$@" {program} read'
    command = [*cli, "run", "--out", home / "run", "sh", "-c", script, home, *AS_NOBODY]
    try:
        done = subprocess.run([*AS_ROOT, *command], capture_output=True, text=True)
    finally:
        subprocess.run([*AS_ROOT, "rm", "-r", home], check=True)

    assert done.returncode == 66, done.stderr
    assert "use-after-free: read" in done.stderr
    assert "warning" not in done.stderr
    (journal,) = done.stdout.split()
    assert not os.path.exists(journal)


@pytest.fixture
def as_root(public_path):
    """Runs a shell script as root in `public_path`, where all can write to `open/`."""

    def run(script, *arguments):
        prelude = f"""
            dangzero() {{ XDG_STATE_HOME=$PWD/state {DANGZERO} "$@"; }}
            nobody="{" ".join(AS_NOBODY)}"
            mkdir -m 777 open; mkdir -m 700 private; echo TOP-SECRET >private/file
        """
        command = [*AS_ROOT, "sh", "-c", prelude + script, "sh", *arguments]
        return subprocess.run(command, cwd=public_path, capture_output=True, text=True)

    yield run
    subprocess.run([*AS_ROOT, "find", public_path, "-mindepth", "1", "-delete"], check=True)


@pytest.mark.parametrize(
    ("trap", "out", "complaint"),
    [
        ("$nobody ln -s ../private/new open/run", "open/run", "is a link that user 65534 made"),
        ("$nobody ln -s ../private open/runs", "open/runs/new", "is a link that user 65534 made"),
        ("$nobody ln -s ../private open/a; ln -s open/a b", "b/new", "a link that user 65534"),
        ("$nobody mkdir open/run", "open/run", "belongs to user 65534"),
        ("$nobody touch open/run.json", "open", "every user can write"),
    ],
)
def test_root_refuses_an_out_that_another_user_prepared(as_root, trap, out, complaint):
    done = as_root(f"{trap}; dangzero run --out {out} echo ran; echo $?; ls private")

    assert done.stdout.split() == ["125", "file"]
    assert complaint in done.stderr


def test_root_keeps_to_its_own_directory_when_another_user_swaps_it(as_root):
    done = as_root("""
        $nobody mkdir open/theirs; ln -s open/theirs ours
        swap='mv open/theirs/run open/theirs/moved && ln -s ../../private open/theirs/run'
        dangzero run --out ours/run $nobody sh -c "$swap"; echo $?; ls private
        dangzero report text open/theirs/moved
    """)

    assert done.stdout.split()[:2] == ["0", "file"], done.stderr
    assert "no findings;" in done.stdout


def test_root_takes_only_plain_files_as_cores(as_root):
    done = as_root("""
        plant='cd $DANGZERO_CORE_DIR; ln -s $0/private/file a; ln -s $0/private b; >core.3'
        dangzero run --core --out run $nobody sh -c "$plant" "$PWD"; ls run/cores
    """)

    assert done.stdout.split() == ["core.3"], done.stderr


@pytest.mark.parametrize(
    ("start", "is_shown"),
    [("$nobody ./bug", False), ("env ./bug", True), ("env ./bug drop", True), ("./bug", True)],
)
def test_root_reads_a_private_file_only_for_a_process_that_was_root(as_root, start, is_shown):
    source = """
        #include <stdlib.h>
        #include <unistd.h>
        #line 1 "private/file"
        int main(int n) { char *p = malloc(1); if (n > 1) setuid(65534); free(p); return *p; }
    """
    done = as_root(
        f"""
        echo "$1" | cc -g -w -xc - -o bug
        dangzero run --out run {start} 2>&1; rm run/records.jsonl; dangzero report text run
        """,
        source,
    )

    assert done.stdout.count("use-after-free: read") == 2, done.stderr
    assert "file:1" in done.stdout
    assert ("TOP-SECRET" in done.stdout) == is_shown


def test_root_says_why_it_does_not_read_a_private_program(as_root, bugs):
    done = as_root(
        """
        cp "$1" prog; chown 65534 prog; chmod 700 prog; dangzero run $nobody ./prog read
    """,
        bugs,
    )

    assert "prog was named by a process that is not root" in done.stderr


def test_a_users_journal_is_private(dangzero):
    not_root = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    result = dangzero.run("sh", "-c", 'stat -c "%a %n" "$DANGZERO_JOURNAL"', prefix=not_root)

    mode, journal = result.stdout.split()
    assert (result.status, mode) == (0, "600")
    assert Path(journal).is_relative_to(result.directory)
