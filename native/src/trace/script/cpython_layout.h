/* Where CPython keeps things on a 64-bit machine, in a build that has the GIL. The structures are
 * in its Include/cpython/ and Include/internal/, and stay as they are within a minor version. */
#pragma once

#include "base/base.h"

/* The same in all these versions. */
enum {
    OBJECT_TYPE = 8,          /* PyObject.ob_type */
    OBJECT_LENGTH = 16,       /* PyVarObject.ob_size, PyASCIIObject.length */
    TYPE_BASIC_SIZE = 32,     /* PyTypeObject.tp_basicsize */
    BYTES_DATA = 32,          /* PyBytesObject.ob_sval */
    STRING_STATE = 32,        /* PyASCIIObject.state, which has the next three */
    STRING_WIDTH_SHIFT = 2,   /* `kind`: three bits, for the bytes in a character */
    STRING_IS_COMPACT = 0x20, /* the characters follow the header */
    STRING_IS_ASCII = 0x40,
    FRAME_INSTRUCTION = 56,   /* _PyInterpreterFrame.prev_instr, later instr_ptr */
    FIRST_OWNER_OF_SHIMS = 3, /* from this `owner` on, a frame marks a call from C */
    REFERENCE_TAGS = 3,       /* the low bits of a _PyStackRef */
    CODE_FILE = 112,          /* PyCodeObject.co_filename */
    CODE_NAME = 120,          /* co_name */
    CODE_LINES = 136,         /* co_linetable */
    CODE_UNIT = 2,            /* sizeof(_Py_CODEUNIT) */
};

struct cpython_layout {
    uint8_t minor;
    /* PyThreadState.thread_id, and .cframe; 0 where the state has current_frame itself. */
    uint8_t thread_id, cframe;
    uint8_t current_frame;
    /* _PyInterpreterFrame.f_code (later f_executable), .previous and .owner. */
    uint8_t code, previous, owner;
    /* PyCodeObject.co_firstlineno, ._co_firsttraceable and .co_code_adaptive. */
    uint8_t first_line, first_traceable, instructions;
    /* The sizes of PyASCIIObject and PyCompactUnicodeObject. */
    uint8_t ascii_header, compact_header;
};

static const struct cpython_layout CPYTHON_LAYOUTS[] = {
    {11, 152, 56, 8, 32, 48, 69, 72, 168, 184, 48, 72},
    {12, 136, 56, 0, 0, 8, 70, 68, 176, 192, 40, 56},
    {13, 152, 0, 72, 0, 8, 70, 68, 184, 200, 40, 56},
    {14, 152, 0, 72, 0, 8, 74, 68, 192, 208, 40, 56},
};
