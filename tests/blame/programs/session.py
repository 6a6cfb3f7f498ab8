"""Uses freed memory through ctypes, in the way that its argument names."""

import ctypes
import sys
import threading

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = libc.strlen.argtypes = [ctypes.c_void_p]


def öffnen_开():  # noqa: N802
    return libc.malloc(24)  # /* ALLOC */


def closing(session):
    yield "about to close"
    libc.free(session)  # /* FREE */


def measure(session):
    # Lines far apart, and a call over several, take the longer forms of the line table.
    length = 0

    length += libc.strlen(  # /* USE */
        session,
    )
    return length


def in_order():
    session = öffnen_开()
    list(closing(session))  # /* CLOSE */
    measure(session)  # /* MEASURE */


def in_a_thread():
    session = öffnen_开()
    list(closing(session))
    worker = threading.Thread(target=measure, args=[session])
    worker.start()
    worker.join()


def twice():
    session = öffnen_开()
    list(closing(session))
    libc.free(session)


def two_bugs():
    in_order()
    other = öffnen_开()
    libc.free(other)
    measure(other)


def after_look_alikes():
    """Each piece of code is likely to get the addresses of the one before."""
    session = öffnen_开()
    for number in range(50):
        code = compile("libc.free(session)", f"/generated/{number:02}.py", "exec")
        exec(code, {"libc": libc, "session": session if number == 49 else öffnen_开()})
        del code
    measure(session)


globals()[sys.argv[1]]()
