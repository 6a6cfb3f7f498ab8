/* The messages between the CLI and the guest, over one virtio port.
 *
 * This is the only definition: the CLI reads the "NAME = number" lines of this
 * file. Both ends come from one installation, so the numbers may change. */
#pragma once

#include <stdint.h>

/* Little-endian, and followed by `length` bytes. */
struct message_header {
    uint32_t kind;
    uint32_t length;
    int64_t number;
};

enum message_kind {
    /* From the guest. */
    MESSAGE_HELLO = 1,      /* it is up; the port loses whatever is sent before */
    MESSAGE_HEARTBEAT = 2,  /* once a second */
    MESSAGE_UNSTARTED = 3,  /* exec failed with errno `number` */
    MESSAGE_STOPPED = 4,    /* signal `number` stopped the program */
    MESSAGE_JOURNAL = 5,    /* the journal's bytes at offset `number` */
    MESSAGE_SYNCED = 6,     /* the journal's pieces so far make a consistent whole */
    MESSAGE_SURVIVOR = 7,   /* the name of a process that outlived the program */
    MESSAGE_LOST_FILES = 8, /* `number` files were written outside the shares; one's path */
    MESSAGE_OOM_KILLS = 9,  /* the kernel killed `number` processes for lack of memory */
    MESSAGE_POSITION = 10,  /* the program left its input file at offset `number` */
    MESSAGE_EXIT = 11,      /* the last message; `number` is the wait status */

    /* From the CLI: the job. A string has no NUL at its end. */
    MESSAGE_EXECUTABLE = 20,
    MESSAGE_ARGUMENT = 21,
    MESSAGE_VARIABLE = 22,
    MESSAGE_DIRECTORY = 23,
    MESSAGE_HOSTNAME = 24,
    MESSAGE_CLOCK = 25, /* nanoseconds since 1970 */
    MESSAGE_USER = 26,
    MESSAGE_GROUP = 27,
    MESSAGE_EXTRA_GROUP = 28,
    MESSAGE_UMASK = 29,
    MESSAGE_LIMIT = 30,       /* resource `number`, and a struct rlimit */
    MESSAGE_IGNORE = 31,      /* signal `number` is ignored */
    MESSAGE_SHARE = 32,       /* export `number`; the path within it, NUL, the guest's path */
    MESSAGE_NEW_JOURNAL = 33, /* its size, and its first bytes */
    MESSAGE_TERMINAL = 34,    /* the kernel's termios; `number` is 1 if the host edits lines */
    MESSAGE_FD_INPUT = 35,    /* descriptor `number` reads the stream of that number */
    MESSAGE_FD_OUTPUT = 36,   /* descriptor `number` writes the stream of that number */
    MESSAGE_FD_TERMINAL = 37, /* descriptor `number` is the terminal */
    MESSAGE_FD_NULL = 38,     /* descriptor `number` is /dev/null */
    MESSAGE_FD_STDOUT = 39,   /* descriptor `number` is a copy of stdout */
    MESSAGE_INPUT_FILE = 40,  /* stdin is this file, at offset `number` */
    MESSAGE_SETTING = 41,     /* a file of /proc/sys, NUL, its new text */
    MESSAGE_START = 42,

    /* From the CLI, while the program runs. */
    MESSAGE_SIGNAL = 50,       /* for the program */
    MESSAGE_GROUP_SIGNAL = 51, /* for its process group */
    MESSAGE_WINDOW = 52,       /* a struct winsize; also part of the job */
    MESSAGE_CONNECT = 53,      /* stream `number` goes to this loopback port (16 bits) */

    /* Either way, about stream `number`. */
    MESSAGE_DATA = 60,
    MESSAGE_END = 61,    /* no more data follows */
    MESSAGE_CREDIT = 62, /* this many bytes (32 bits) were delivered: send as many more */
    MESSAGE_BROKEN = 63, /* nobody reads the data any more */
};

enum protocol_limit {
    /* A stream has at most this many bytes under way, so a slow one holds up no other. */
    PROTOCOL_WINDOW = 262144,
    PROTOCOL_CHUNK = 65536,
    /* Lower numbers are descriptors, and higher ones are connections. */
    PROTOCOL_TERMINAL_STREAM = 256,
};
