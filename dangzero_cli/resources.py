"""Where the parts that are not Python modules are.

An installed package carries them in `bundled/`, laid out as in the checkout.
"""

from pathlib import Path

from dangzero_cli.errors import DangzeroError

_PACKAGE = Path(__file__).resolve().parent
_BUNDLED = _PACKAGE / "bundled"
_ROOT = _BUNDLED if _BUNDLED.is_dir() else _PACKAGE.parent

GDB_DIRECTORY = _ROOT / "gdb"
VM_IMAGES_DIRECTORY = _ROOT / "vm-images"
INCLUDE_DIRECTORY = _ROOT / "native/include"
JOURNAL_LAYOUT = _ROOT / "native/src/os/journal_layout.h"


def runtime_library() -> Path:
    """The path of libdangzero.so."""
    library = _ROOT / "native/build/libdangzero.so"
    if not library.is_file():
        raise DangzeroError(
            f"the runtime is missing: {library}",
            "In a checkout, run `make -C native`. Otherwise install dangzero again.",
        )
    return library
