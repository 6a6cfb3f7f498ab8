"""Building workloads from Debian's sources, once."""

import shutil
import subprocess

from tests.bench.tools import BenchError
from tests.support import debian_sources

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


def fetch(name):
    """The folder of a workload's unpacked source."""
    return debian_sources.fetch(RECIPES[name][0])


def build(name, source, kind, flags):
    """The workload's program, built with these flags in a folder named for their kind."""
    _, script, result = RECIPES[name]
    folder = source.with_name(kind)
    if not (folder / result).exists():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(source, folder, symlinks=True)
        _step(["env", f"CFLAGS={flags}", "sh", "-c", script], folder)
    return folder / result


def _step(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchError(f"{' '.join(command)} failed in {folder}:\n{done.stderr}")
    return done.stdout
