/* The ways in which libc uses a pointer; calls.def describes each function with them.
 *
 * Each looks only at the bytes that the call needs, and never outside an object. With a NULL
 * `call` it reports nothing, and returns whether all is surely well. Otherwise it reports what is
 * wrong and returns true. `unit` is the size of a character, and a `limit` counts characters. */
#pragma once

#include "finding/libc/libc_call.h"
#include "heap/room.h"

#include <string.h>
#include <wchar.h>

#define NO_LIMIT SIZE_MAX

static inline size_t bytes_of(size_t count, size_t unit) {
    size_t bytes;
    return __builtin_mul_overflow(count, unit, &bytes) ? SIZE_MAX - 1 : bytes;
}

static inline bool uses_outside(struct libc_call *call, uintptr_t address, size_t bytes,
                                enum access access) {
    if (call)
        libc_call_outside(call, address, bytes, access);
    return call != NULL;
}

static inline bool uses_bytes(struct libc_call *call, uintptr_t address, size_t bytes,
                              enum access access) {
    return likely(bytes <= heap_room(address)) ||
           uses_outside(call, address, lesser(bytes, UNKNOWN_BYTES - 1), access);
}

/* The call may write up to `most` bytes, and its result will say how many it did. */
static inline bool uses_up_to(struct libc_call *call, uintptr_t address, size_t most) {
    size_t room = heap_room(address);
    if (most <= room)
        return true;
    if (call && (room || !libc_call_meets_freed(call, address))) {
        call->is_watched = true;
        call->may_be_cut_short = (address + room) % PAGE == 0;
    }
    return call != NULL;
}

/* The call reads from `address` on, and its result will say how far. */
static inline bool uses_search(struct libc_call *call, uintptr_t address, bool reads_any) {
    if (reads_any && !heap_room(address))
        return uses_outside(call, address, UNKNOWN_BYTES, ACCESS_READ);
    return uses_up_to(call, address, NO_LIMIT);
}

static inline size_t length_within(uintptr_t string, size_t unit, size_t limit) {
    return unit == 1 ? strnlen((const char *)string, limit)
                     : wcsnlen((const wchar_t *)string, limit);
}

/* As strnlen, but it stops at the end of the string's object. */
static inline size_t length_of(uintptr_t string, size_t unit, size_t limit) {
    return length_within(string, unit, lesser(limit, heap_room(string) / unit));
}

static inline bool uses_string(struct libc_call *call, uintptr_t string, size_t unit,
                               size_t limit) {
    size_t room = heap_room(string);
    return room == UNBOUNDED || limit <= room / unit ||
           length_within(string, unit, room / unit) < room / unit ||
           uses_outside(call, string, UNKNOWN_BYTES, ACCESS_READ);
}

/* The call has written a string, whose length it does not tell. */
static inline bool uses_stored_string(struct libc_call *call, uintptr_t string, size_t unit) {
    return uses_string(NULL, string, unit, NO_LIMIT) ||
           uses_outside(call, string, UNKNOWN_BYTES, ACCESS_WRITE);
}

/* Copies up to `limit` characters, and then a terminator. */
static inline bool uses_copy(struct libc_call *call, uintptr_t to, uintptr_t from, size_t unit,
                             size_t limit) {
    size_t room = heap_room(to), source_room = heap_room(from);
    if (room == UNBOUNDED && source_room == UNBOUNDED)
        return true;
    size_t length = length_within(from, unit, lesser(limit, source_room / unit));
    if (unlikely(length == source_room / unit && length < limit))
        return uses_outside(call, from, UNKNOWN_BYTES, ACCESS_READ) &&
               (length < room / unit || uses_outside(call, to, UNKNOWN_BYTES, ACCESS_WRITE));
    return length < room / unit || uses_outside(call, to, (length + 1) * unit, ACCESS_WRITE);
}

static inline bool uses_append(struct libc_call *call, uintptr_t to, uintptr_t from, size_t unit,
                               size_t limit) {
    size_t room = heap_room(to);
    if (room == UNBOUNDED)
        return uses_string(call, from, unit, limit);
    size_t length = length_within(to, unit, room / unit);
    if (unlikely(length == room / unit))
        return uses_outside(call, to, UNKNOWN_BYTES, ACCESS_WRITE);
    return uses_copy(call, to + length * unit, from, unit, limit);
}

enum comparison {
    AS_MEMORY,
    AS_STRINGS,
    IGNORING_CASE
};

/* Whether a comparison is over within `count` characters. */
bool uses_comparison_ends(uintptr_t a, uintptr_t b, size_t unit, size_t count, enum comparison how,
                          locale_t locale);

/* A comparison needs no byte after the first difference. */
static inline bool uses_comparison(struct libc_call *call, uintptr_t a, uintptr_t b, size_t unit,
                                   size_t limit, enum comparison how, locale_t locale) {
    size_t room_a = heap_room(a), room_b = heap_room(b), room = lesser(room_a, room_b);
    if (likely(limit <= room / unit || room == UNBOUNDED))
        return true;
    if (how == AS_STRINGS && unit == 1 && room && *(const char *)a != *(const char *)b)
        return true;
    if (!call && how == AS_MEMORY)
        return false;
    if (room && uses_comparison_ends(a, b, unit, room / unit, how, locale)) {
        if (how == AS_MEMORY)
            call->enough = room / unit;
        return true;
    }
    size_t bytes = how == AS_MEMORY ? bytes_of(limit, unit) : UNKNOWN_BYTES;
    return uses_outside(call, room_a == room ? a : b, bytes, ACCESS_READ);
}

/* The characters that a search of a string has read: up to the end of what it found, which is
 * `width` long, or all of them. */
static inline size_t searched(uintptr_t string, size_t unit, uintptr_t found, size_t width) {
    return found ? found - string + width * unit : (length_of(string, unit, NO_LIMIT) + 1) * unit;
}

/* memccpy. */
bool uses_copy_until(struct libc_call *call, uintptr_t to, uintptr_t from, int last, size_t limit);

/* strtok and strsep read up to the first delimiter after the token. */
bool uses_token(struct libc_call *call, uintptr_t string, uintptr_t delimiters, bool skips_first);

/* strtol reads up to the first character that is no digit. */
bool uses_number(struct libc_call *call, uintptr_t string, int base);

/* The rest are for system calls, and need a `call`. These two take the first `bytes` of an array
 * of iovec, or of the array in a msghdr. */
bool uses_vector(struct libc_call *call, uintptr_t parts, size_t count, size_t bytes,
                 enum access access);
bool uses_message(struct libc_call *call, uintptr_t message, size_t bytes, enum access access);
/* An array of mmsghdr; after a receive, each says how much it got. */
bool uses_messages(struct libc_call *call, uintptr_t messages, int count, enum access access);

/* A buffer whose length is in the socklen_t at `length`, which the kernel overwrites. */
bool uses_offered(struct libc_call *call, uintptr_t buffer, uintptr_t length);
bool uses_taken(struct libc_call *call, uintptr_t buffer, uintptr_t length);
