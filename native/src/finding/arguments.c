#include "finding/arguments.h"

#include "finding/finding.h"
#include "os/sys.h"
#include "os/thread.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

struct suspect {
    const char *name;
    struct call call;
    uintptr_t readable_page;
};

static bool check_pointer(const struct suspect *suspect, const void *pointer) {
    return finding_check_argument((uintptr_t)pointer, suspect->name, suspect->call);
}

/* These structures are usually on the stack, or on the page of the last one. Then there is no need
 * to ask the kernel. */
static bool try_copy(struct suspect *suspect, void *to, const void *from, size_t size) {
    uintptr_t first = (uintptr_t)from, last = first + size - 1;
    bool on_stack = first >= self.stack_low && first <= last && last < self.stack_high;
    if (!on_stack && !(sys_readable_next(first, &suspect->readable_page) &&
                       sys_readable_next(last, &suspect->readable_page)))
        return false;
    memcpy(to, from, size);
    return true;
}

static bool check_vector(struct suspect *suspect, const struct iovec *parts, size_t count) {
    struct iovec part;
    /* The kernel reads none of an array that is too long. */
    for (size_t i = 0; count <= IOV_MAX && i < count; i++) {
        if (!try_copy(suspect, &part, &parts[i], sizeof part))
            return check_pointer(suspect, &parts[i]);
        if (part.iov_len && check_pointer(suspect, part.iov_base))
            return true;
    }
    return false;
}

static bool check_message(struct suspect *suspect, const struct msghdr *address) {
    struct msghdr message;
    if (!try_copy(suspect, &message, address, sizeof message))
        return check_pointer(suspect, address);
    return check_vector(suspect, message.msg_iov, message.msg_iovlen) ||
           (message.msg_namelen && check_pointer(suspect, message.msg_name)) ||
           (message.msg_controllen && check_pointer(suspect, message.msg_control));
}

static bool check_messages(struct suspect *suspect, const struct mmsghdr *messages,
                           unsigned count) {
    for (size_t i = 0; i < lesser(count, IOV_MAX); i++)
        if (check_message(suspect, &messages[i].msg_hdr))
            return true;
    return false;
}

static bool check_strings(struct suspect *suspect, char *const *strings) {
    for (char *string; strings; strings++) {
        if (!try_copy(suspect, &string, strings, sizeof string))
            return check_pointer(suspect, strings);
        if (!string || check_pointer(suspect, string))
            return string != NULL;
    }
    return false;
}

static bool check(struct suspect *suspect, char letter, const long *argument) {
    void *pointer = (void *)argument[0];
    switch (letter) {
    case 'p':
        return check_pointer(suspect, pointer);
    case 'b':
        return argument[1] && check_pointer(suspect, pointer);
    case 'v':
        return check_vector(suspect, pointer, (unsigned)argument[1]);
    case 'm':
        return check_message(suspect, pointer);
    case 'M':
        return check_messages(suspect, pointer, (unsigned)argument[1]);
    case 'a':
        return check_strings(suspect, pointer);
    case 'f':
        return pointer && check_pointer(suspect, ((FILE *)pointer)->_IO_buf_base);
    default:
        return false;
    }
}

void arguments_check(const char *name, const char *letters, const long *arguments,
                     struct call call) {
    struct suspect suspect = {name, call, 0};
    for (size_t i = 0; letters[i] && !check(&suspect, letters[i], &arguments[i]); i++)
        continue;
}

bool arguments_check_data(const char *name, const char *letters, const long *arguments,
                          struct call call) {
    size_t at = letters[0] && letters[0] != 'b';
    if (letters[at] != 'b' && letters[at] != 'v' && letters[at] != 'm')
        return false;
    return check(&(struct suspect){name, call, 0}, letters[at], &arguments[at]);
}
