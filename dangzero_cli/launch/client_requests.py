"""Finding Valgrind's client requests in a program's code, where they do nothing without it."""

import mmap
import struct
from collections.abc import Iterable

# Four rotations of rdi that add up to none, then `xchg rbx, rbx`: see valgrind.h.
_REQUEST = bytes.fromhex("48c1c703 48c1c70d 48c1c73d 48c1c733 4887db")
# MALLOCLIKE_BLOCK, CREATE_MEMPOOL and MEMPOOL_ALLOC, as constants in the code before it.
_POOL_REQUESTS = [struct.pack("<I", code) for code in (0x1301, 0x1303, 0x1305)]
_SET_UP_BYTES = 192


def describes_pools(path: str, code: Iterable[tuple[int, int]]) -> bool:
    """Whether these ranges of the file hold a request about a custom allocator."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        for at, end in code:
            while (at := data.find(_REQUEST, at + 1, end)) >= 0:
                set_up = data[max(at - _SET_UP_BYTES, 0) : at]
                if any(request in set_up for request in _POOL_REQUESTS):
                    return True
    return False
