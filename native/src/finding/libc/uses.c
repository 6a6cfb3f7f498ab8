#include "finding/libc/uses.h"

#include "os/sys.h"
#include "os/thread.h"

#include <limits.h>
#include <strings.h>
#include <sys/socket.h>

static int compare_ignoring_case(const void *a, const void *b, size_t unit, size_t count,
                                 locale_t locale) {
    if (locale)
        return unit == 1 ? strncasecmp_l(a, b, count, locale) : wcsncasecmp_l(a, b, count, locale);
    return unit == 1 ? strncasecmp(a, b, count) : wcsncasecmp(a, b, count);
}

bool uses_comparison_ends(uintptr_t a, uintptr_t b, size_t unit, size_t count, enum comparison how,
                          locale_t locale) {
    enum {
        SHORT = 64
    };
    const void *first = (const void *)a, *second = (const void *)b;
    if (how == AS_MEMORY)
        return memcmp(first, second, count * unit) != 0;
    /* A long string is not measured first: that could cost far more than the comparison. */
    if (length_within(a, unit, lesser(count, SHORT)) < lesser(count, SHORT))
        return true;
    int order = how == IGNORING_CASE ? compare_ignoring_case(first, second, unit, count, locale)
                : unit == 1          ? strncmp(first, second, count)
                                     : wcsncmp(first, second, count);
    return order != 0 || length_within(a, unit, count) < count;
}

bool uses_copy_until(struct libc_call *call, uintptr_t to, uintptr_t from, int last, size_t limit) {
    size_t readable = lesser(limit, heap_room(from));
    if (readable == limit && limit <= heap_room(to))
        return true;
    const char *found = memchr((const void *)from, last, readable);
    if (!found && readable < limit)
        return uses_outside(call, from, UNKNOWN_BYTES, ACCESS_READ);
    return uses_bytes(call, to, found ? (uintptr_t)found + 1 - from : limit, ACCESS_WRITE);
}

bool uses_token(struct libc_call *call, uintptr_t string, uintptr_t delimiters, bool skips_first) {
    size_t room = heap_room(string);
    if (room == UNBOUNDED)
        return uses_string(call, delimiters, 1, NO_LIMIT);
    size_t count = length_of(delimiters, 1, NO_LIMIT);
    const char *next = (const char *)string, *end = next + room;
    while (skips_first && next < end && memchr((const void *)delimiters, *next, count))
        next++;
    while (next < end && *next && !memchr((const void *)delimiters, *next, count))
        next++;
    return (next < end || uses_outside(call, string, UNKNOWN_BYTES, ACCESS_READ)) &&
           uses_string(call, delimiters, 1, NO_LIMIT);
}

static int digit_value(char digit) {
    char letter = digit | ('a' - 'A');
    return digit >= '0' && digit <= '9'     ? digit - '0'
           : letter >= 'a' && letter <= 'z' ? letter - 'a' + 10
                                            : INT_MAX;
}

bool uses_number(struct libc_call *call, uintptr_t string, int base) {
    size_t room = heap_room(string);
    if (room == UNBOUNDED || base < 0 || base == 1 || base > 36)
        return true;
    const char *next = (const char *)string, *end = next + room;
    while (next < end && *next == ' ')
        next++;
    next += next < end && (*next == '-' || *next == '+');
    if (base == 0)
        base = next < end && *next == '0' ? 8 : 10;
    while (next < end && digit_value(*next) < base)
        next++;
    return next < end || uses_outside(call, string, UNKNOWN_BYTES, ACCESS_READ);
}

/* The kernel answers a wild pointer with EFAULT, so we must not crash on it. */
static bool read_argument(struct libc_call *call, void *to, uintptr_t from, size_t size) {
    size_t room = heap_room(from);
    if (size > room) {
        libc_call_outside(call, from, size, ACCESS_READ);
        return false;
    }
    if (room == UNBOUNDED && !(from >= self.stack_low && from + size - 1 < self.stack_high) &&
        !(sys_readable_next(from, &call->readable_page) &&
          sys_readable_next(from + size - 1, &call->readable_page)))
        return false;
    memcpy(to, (const void *)from, size);
    return true;
}

bool uses_vector(struct libc_call *call, uintptr_t parts, size_t count, size_t bytes,
                 enum access access) {
    struct iovec part;
    bool goes_on = bytes;
    /* The kernel reads none of an array that is too long. */
    for (size_t i = 0; count <= IOV_MAX && i < count && goes_on && !call->reported &&
                       read_argument(call, &part, parts + i * sizeof part, sizeof part);
         i++) {
        size_t moved = lesser(bytes, part.iov_len);
        uintptr_t base = (uintptr_t)part.iov_base;
        /* A part that starts on a guard is what cut the transfer short. */
        bool is_astray = !heap_room(base) && heap_room(base - 1) != 1;
        uses_bytes(call, base, moved || !is_astray ? moved : part.iov_len, access);
        bytes -= moved;
        goes_on = moved == part.iov_len;
    }
    return true;
}

bool uses_message(struct libc_call *call, uintptr_t message, size_t bytes, enum access access) {
    struct msghdr header;
    if (!bytes || !read_argument(call, &header, message, sizeof header))
        return true;
    /* After a failure, the length is still the one that was offered. */
    if (access == ACCESS_READ || bytes != NO_LIMIT)
        uses_bytes(call, (uintptr_t)header.msg_control, header.msg_controllen, access);
    if (access == ACCESS_READ)
        uses_bytes(call, (uintptr_t)header.msg_name, header.msg_namelen, access);
    return uses_vector(call, (uintptr_t)header.msg_iov, header.msg_iovlen, bytes, access);
}

bool uses_messages(struct libc_call *call, uintptr_t messages, int count, enum access access) {
    struct mmsghdr message;
    for (int i = 0; i < count && i < IOV_MAX && !call->reported; i++, messages += sizeof message)
        if (read_argument(call, &message, messages, sizeof message))
            uses_message(call, messages, access == ACCESS_READ ? NO_LIMIT : message.msg_len,
                         access);
    return true;
}

bool uses_offered(struct libc_call *call, uintptr_t buffer, uintptr_t length) {
    socklen_t offered;
    if (heap_room(buffer) != UNBOUNDED && read_argument(call, &offered, length, sizeof offered))
        call->given_length = offered;
    return true;
}

bool uses_taken(struct libc_call *call, uintptr_t buffer, uintptr_t length) {
    return !call->given_length ||
           uses_bytes(call, buffer, lesser(call->given_length, *(const socklen_t *)length),
                      ACCESS_WRITE);
}
