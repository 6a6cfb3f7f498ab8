"""The command that runs each real program, built first if it needs to be."""

import fcntl
import hashlib
import subprocess
from pathlib import Path

from tests.support.programs import CACHE

SOURCES = Path(__file__).with_name("programs")


def built(name, *compiler):
    """The folder in which the compiler has built this source, once for all tests."""
    source = SOURCES / name
    folder = CACHE / f"{name}-{hashlib.sha256(source.read_bytes()).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".built").exists():
            subprocess.run([*compiler, source], cwd=folder, check=True)
            (folder / ".built").touch()
    return folder


COMMANDS = {
    "bash": lambda: ["bash", SOURCES / "pipelines.sh"],
    "make": lambda: ["sh", SOURCES / "build.sh"],
    "git": lambda: ["sh", SOURCES / "history.sh"],
    "python": lambda: ["/usr/bin/python3", "-B", SOURCES / "workers.py"],
    "node": lambda: ["node", SOURCES / "workers.js"],
    "java": lambda: ["java", "-cp", built("Workers.java", "javac", "-d", "."), "Workers"],
    "rust": lambda: [built("workers.rs", "rustc", "--edition=2021", "-g") / "workers"],
    "go": lambda: [built("workers.go", "go", "build") / "workers"],
}
