"""Fetching Debian's source packages, once. apt keeps its state for this in build/ too."""

import fcntl
import shutil
import subprocess

from tests.support.programs import ROOT

SOURCES = ROOT / "build/sources"
_APT_SETTINGS = {
    "Dir::Etc::SourceList": SOURCES / "sources.list",
    "Dir::Etc::SourceParts": "-",
    "Dir::State::Lists": SOURCES / "lists",
    "Dir::Cache": SOURCES,
}
_APT = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in _APT_SETTINGS.items())]


def fetch(package):
    """The folder of its unpacked source, as Debian 12 released it. Do not change it."""
    folder = SOURCES / package
    (SOURCES / "lists/partial").mkdir(parents=True, exist_ok=True)
    with open(SOURCES / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "source").exists():
            _list_sources()
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            subprocess.run([*_APT, "source", f"{package}/bookworm"], cwd=folder, check=True)
            next(folder.glob(f"{package}-*/")).rename(folder / "source")
    return folder / "source"


def _list_sources():
    """Ask the Debian mirrors that this machine uses for their source packages."""
    line = "deb-src $(REPO_URI) $(RELEASE) main"
    query = ["apt-get", "indextargets", "--format", line, "Origin: Debian"]
    lines = subprocess.check_output(query, text=True).splitlines(keepends=True)
    (SOURCES / "sources.list").write_text("".join(sorted(set(lines))))
    subprocess.run([*_APT, "update"], check=True)
