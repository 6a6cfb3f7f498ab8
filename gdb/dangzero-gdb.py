"""`source` this file in GDB to load the extension. `dangzero gdb --script` prints its path."""

import os
import sys

if "dangzero_gdb" not in sys.modules:
    sys.path.insert(0, os.path.dirname(os.path.realpath(os.path.expanduser(__file__))))
    try:
        from dangzero_gdb import commands
    finally:
        del sys.path[0]
    commands.install()
