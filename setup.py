"""Builds the runtime, and bundles it in the package with the GDB extension and the guest recipe."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Command, Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
BUNDLED_DIRECTORIES = ("gdb", "vm-images", "native/include", "native/schema")
FRONT = "front/dangzero.c"
# Each NAME is installed as dangzero-NAME, and starts `main` in dangzero_cli/fronts/NAME.
FRONT_NAMES: tuple[str, ...] = ("gdb", "valgrind")
LIBRARY = "native/build/libdangzero.so"


class BuildWithRuntime(build_py):
    """Fills dangzero_cli/bundled/. An editable install uses the checkout's files instead."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        bundled = Path(self.build_lib, "dangzero_cli/bundled")
        shutil.rmtree(bundled, ignore_errors=True)
        caches = shutil.ignore_patterns("__pycache__", ".*")
        for name in BUNDLED_DIRECTORIES:
            shutil.copytree(ROOT / name, bundled / name, ignore=caches)
        (bundled / LIBRARY).parent.mkdir(parents=True)
        shutil.copy(self.build_runtime(), bundled / LIBRARY)

    def build_runtime(self) -> Path:
        # Relative, as make cannot take a path with a space in it.
        build = "../build/runtime"
        subprocess.run(["make", "-C", ROOT / "native", f"BUILD={build}"], check=True)
        return ROOT / "native" / build / "libdangzero.so"


class BuildFront(Command):
    """Compiles the `dangzero` executables, in place of copying scripts."""

    def initialize_options(self) -> None:
        pass

    def finalize_options(self) -> None:
        pass

    def get_source_files(self) -> list[str]:
        return [FRONT]

    def run(self) -> None:
        scripts = Path(self.get_finalized_command("install_scripts").build_dir)
        scripts.mkdir(parents=True, exist_ok=True)
        build = [*shlex.split(os.environ.get("CC", "cc")), "-O2", FRONT, "-o"]
        subprocess.run([*build, scripts / "dangzero"], check=True)
        for name in FRONT_NAMES:
            named = f'-DFRONT="--front={name}"'
            subprocess.run([*build, scripts / f"dangzero-{name}", named], check=True)


class PlatformWheel(bdist_wheel):
    """The runtime ties the wheel to the platform, but to no version of Python."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class BinaryDistribution(Distribution):
    """Installs among the platform's own files."""

    def has_ext_modules(self) -> bool:
        return True


setup(
    distclass=BinaryDistribution,
    scripts=[FRONT],
    cmdclass={
        "build_scripts": BuildFront,
        "build_py": BuildWithRuntime,
        "bdist_wheel": PlatformWheel,
    },
)
