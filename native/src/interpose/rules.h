/* The words of calls.def's `before` and `after`, over the ways of finding/libc/uses.h. */
#pragma once

#include "finding/libc/formats.h"
#include "finding/libc/uses.h"
#include "finding/streams.h"
#include "process/idle.h"

#include <errno.h>
#include <stdlib.h>

enum {
    ARGUMENT_COUNT = 6
};

typedef bool rule(struct libc_call *call, const uintptr_t *arguments, uintptr_t result);

/* There are hundreds, so they are compiled for size unless a FLAT function takes them in. */
#define RULE(name, expression)                                                                     \
    static inline __attribute__((cold)) bool name(struct libc_call *call,                          \
                                                  const uintptr_t *arguments, uintptr_t result) {  \
        __attribute__((unused)) uintptr_t a = arguments[0], b = arguments[1], c = arguments[2],    \
                                          d = arguments[3], e = arguments[4], f = arguments[5];    \
        (void)call, (void)result;                                                                  \
        return expression;                                                                         \
    }

#define NOTHING true
/* It writes out this stream, or all of them for 0. */
#define FLUSHES(stream) (streams_check(stream, call->name, call->call), true)
/* It may wait for input from this stream. */
#define AWAITS(stream) (idle_before_stream((const FILE *)(stream)), true)
#define WIDE sizeof(wchar_t)
#define WIDES(count) bytes_of(count, WIDE)
#define POINTER_AT(address)                                                                        \
    (!(address) || heap_room(address) < sizeof(void *) ? 0 : *(uintptr_t *)(address))

#define READS(pointer, bytes) uses_bytes(call, pointer, bytes, ACCESS_READ)
#define WRITES(pointer, bytes) uses_bytes(call, pointer, bytes, ACCESS_WRITE)
#define STRING(pointer) uses_string(call, pointer, 1, NO_LIMIT)
#define STRING_UP_TO(pointer, limit) uses_string(call, pointer, 1, limit)
#define WIDE_STRING(pointer) uses_string(call, pointer, WIDE, NO_LIMIT)
#define COMPARES(unit, limit, how, locale)                                                         \
    uses_comparison(call, a, b, unit, limit, how, (locale_t)(locale))

/* It may write this much, and `after` says how much it did. */
#define UP_TO(pointer, most) uses_up_to(call, pointer, most)
/* A _chk function aborts at a length above the size that the compiler knew. */
#define REFUSES(pointer, length, known) ((length) <= (known) || WRITES(pointer, length))

#define PRINTS(format, list) formats_print(call, format, 1, list)
#define PRINTS_WIDE(format, list) formats_print(call, format, WIDE, list)
#define PRINTED(pointer, unit, limit)                                                              \
    ((int)result < 0 || WRITES(pointer, lesser((size_t)(int)result + 1, limit) * (unit)))
/* swprintf fails when it has filled its buffer. */
#define PRINTED_WIDE(pointer, limit)                                                               \
    ((int)result < 0 ? uses_stored_string(call, pointer, WIDE) : PRINTED(pointer, WIDE, limit))
#define SCANS(format, list) formats_scan(call, format, list)
#define SCANNED(format) formats_scanned(call, format, (int)result)

/* The bytes that a system call stored. When it ran into a page that is not there, all of them. */
#define MOVED(most) ((long)result >= 0 ? lesser(result, most) : errno == EFAULT ? (most) : 0)
#define RECEIVED(pointer, most) WRITES(pointer, MOVED(most))
/* With MSG_TRUNC, TCP counts bytes that it throws away. */
#define UNLESS_TRUNCATING(flags, rule) ((flags)&MSG_TRUNC || (rule))
/* For a call that returns its buffer, or NULL. */
#define STORED_STRING(pointer, most)                                                               \
    (result ? uses_stored_string(call, pointer, 1) : errno != EFAULT || WRITES(pointer, most))
#define ITEMS_READ(pointer, size, count)                                                           \
    WRITES(pointer, bytes_of(size, errno == EFAULT ? (count) : result))
#define SENDS_PARTS(parts, count) uses_vector(call, parts, (int)(count), NO_LIMIT, ACCESS_READ)
#define RECEIVED_PARTS(parts, count)                                                               \
    uses_vector(call, parts, (int)(count), MOVED(NO_LIMIT), ACCESS_WRITE)
#define OFFERS(buffer, length) uses_offered(call, buffer, length)
#define TAKEN(buffer, length) ((int)result < 0 || uses_taken(call, buffer, length))
#define STORES(pointer, type) WRITES(pointer, sizeof(type))
#define LOADS(pointer, type) READS(pointer, sizeof(type))
