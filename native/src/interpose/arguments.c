#include "interpose/arguments.h"

#include "finding/finding.h"
#include "os/sys.h"

#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>

struct suspect {
    const char *name;
    struct call call;
};

static bool check_pointer(const struct suspect *suspect, const void *pointer) {
    return finding_check_argument((uintptr_t)pointer, suspect->name, suspect->call);
}

static bool check_vector(const struct suspect *suspect, const struct iovec *parts, size_t count) {
    struct iovec part;
    for (size_t i = 0; i < lesser(count, IOV_MAX); i++) {
        if (!sys_try_copy(&part, (uintptr_t)&parts[i], sizeof part))
            return check_pointer(suspect, &parts[i]);
        if (part.iov_len && check_pointer(suspect, part.iov_base))
            return true;
    }
    return false;
}

static bool check_message(const struct suspect *suspect, const struct msghdr *address) {
    struct msghdr message;
    if (!sys_try_copy(&message, (uintptr_t)address, sizeof message))
        return check_pointer(suspect, address);
    return check_vector(suspect, message.msg_iov, message.msg_iovlen) ||
           (message.msg_namelen && check_pointer(suspect, message.msg_name)) ||
           (message.msg_controllen && check_pointer(suspect, message.msg_control));
}

static bool check_messages(const struct suspect *suspect, const struct mmsghdr *messages,
                           unsigned count) {
    for (size_t i = 0; i < lesser(count, IOV_MAX); i++)
        if (check_message(suspect, &messages[i].msg_hdr))
            return true;
    return false;
}

static bool check_strings(const struct suspect *suspect, char *const *strings) {
    for (char *string; strings; strings++) {
        if (!sys_try_copy(&string, (uintptr_t)strings, sizeof string))
            return check_pointer(suspect, strings);
        if (!string || check_pointer(suspect, string))
            return string != NULL;
    }
    return false;
}

static bool check(const struct suspect *suspect, char letter, const long *argument) {
    void *pointer = (void *)argument[0];
    switch (letter) {
    case 'p':
        return check_pointer(suspect, pointer);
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
    struct suspect suspect = {name, call};
    for (size_t i = 0; letters[i] && !check(&suspect, letters[i], &arguments[i]); i++)
        continue;
}
