"""`source` this file in GDB to load the extension. `dangzero gdb --script` prints its path."""

import importlib.util
import sys
from pathlib import Path


def _load_dangzero() -> None:
    here = Path(__file__).expanduser().resolve().parent
    # Installed, this folder is dangzero_cli/bundled/gdb. In a checkout it is beside dangzero_cli.
    cli = here.parents[1] if here.parent.name == "bundled" else here.parent / "dangzero_cli"
    # By path, so that the CLI's dependencies, built for another Python, stay out of GDB's.
    for package in (cli, here / "dangzero_gdb"):
        spec = importlib.util.spec_from_file_location(package.name, package / "__init__.py")
        sys.modules[package.name] = importlib.util.module_from_spec(spec)
    importlib.import_module("dangzero_gdb.commands").install()


if "dangzero_gdb" not in sys.modules:
    _load_dangzero()
