"""Building workloads from Debian's sources, once. apt keeps its state for this in build/ too."""

import shutil
import subprocess

from tests.bench.plan import BUILD
from tests.bench.tools import BenchError

SOURCES = BUILD / "sources"
# Each workload's source package, a script that builds it with $CFLAGS, and the result.
RECIPES = {
    "bzip2": ("bzip2", 'make bzip2 CFLAGS="$CFLAGS" LDFLAGS="$CFLAGS"', "bzip2"),
    "xz": ("xz-utils", "cmake -B out . && cmake --build out --target xz", "out/xz"),
    "lua": (
        "lua5.4",
        "cd src && echo '#define DEB_HOST_MULTIARCH \"\"' >lua5.4-deb-multiarch.h"
        " && gcc $CFLAGS -DLUA_USE_LINUX -o lua $(ls *.c | grep -vx luac.c) -lm",
        "src/lua",
    ),
}
_APT_SETTINGS = {
    "Dir::Etc::SourceList": SOURCES / "sources.list",
    "Dir::Etc::SourceParts": "-",
    "Dir::State::Lists": SOURCES / "lists",
    "Dir::Cache": SOURCES,
}
_APT = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in _APT_SETTINGS.items())]


def fetch(name):
    """The folder of a workload's unpacked source."""
    package, folder = RECIPES[name][0], SOURCES / name
    if not (folder / "source").exists():
        _list_sources()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        _step([*_APT, "source", package], folder)
        next(folder.glob(f"{package}-*/")).rename(folder / "source")
    return folder / "source"


def build(name, source, kind, flags):
    """The workload's program, built with these flags in a folder named for their kind."""
    _, script, result = RECIPES[name]
    folder = source.with_name(kind)
    if not (folder / result).exists():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder, symlinks=True)
        _step(["env", f"CFLAGS={flags}", "sh", "-c", script], folder)
    return folder / result


def _list_sources():
    """Ask the Debian mirrors that this machine uses for their source packages."""
    (SOURCES / "lists/partial").mkdir(parents=True, exist_ok=True)
    line = "deb-src $(REPO_URI) $(RELEASE) main"
    lines = _step(["apt-get", "indextargets", "--format", line, "Origin: Debian"], SOURCES)
    (SOURCES / "sources.list").write_text("".join(sorted(set(lines.splitlines(keepends=True)))))
    _step([*_APT, "update"], SOURCES)


def _step(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchError(f"{' '.join(command)} failed in {folder}:\n{done.stderr}")
    return done.stdout
