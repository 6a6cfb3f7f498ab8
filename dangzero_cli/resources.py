"""Where the parts that are not Python modules are.

An installed package carries them in `bundled/`, laid out as in the checkout.
"""

import os
from pathlib import Path

from dangzero_cli.errors import DangzeroError

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "bundled"
_ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parent

GDB_DIRECTORY = _ROOT / "gdb"
VM_IMAGES_DIRECTORY = _ROOT / "vm-images"
INCLUDE_DIRECTORY = _ROOT / "native/include"
SCHEMA_DIRECTORY = _ROOT / "native/schema"
JOURNAL_LAYOUT = SCHEMA_DIRECTORY / "journal_layout.h"


def runtime_library() -> Path:
    """The path of libdangzero.so. DANGZERO_RUNTIME names another build, such as the checked one."""
    built = _ROOT / "native/build/libdangzero.so"
    library = Path(os.environ.get("DANGZERO_RUNTIME") or built).absolute()
    if not library.is_file():
        raise DangzeroError(
            f"the runtime is missing: {library}",
            "In a checkout, run `make -C native`. Otherwise install dangzero again.",
        )
    return library
