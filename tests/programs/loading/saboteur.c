/* Preloaded into a real program, this plants the bug in whichever process and thread hands the
 * word "tripwire" to the kernel. The object is freed at start-up, long before. */
#include "../bug.h"

#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static const char word[] = "tripwire";

__attribute__((constructor)) static void start(void) {
    allocate_and_free();
}

static void inspect(const void *bytes, size_t size) {
    if (memmem(bytes, size, word, strlen(word))) {
        use_dangling();
    }
}

static void inspect_parts(const struct iovec *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        inspect(parts[i].iov_base, parts[i].iov_len);
    }
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    inspect(bytes, size);
    return NEXT(write)(descriptor, bytes, size);
}

ssize_t writev(int descriptor, const struct iovec *parts, int count) {
    inspect_parts(parts, count);
    return NEXT(writev)(descriptor, parts, count);
}

ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags) {
    inspect_parts(message->msg_iov, message->msg_iovlen);
    return NEXT(sendmsg)(descriptor, message, flags);
}

int rename(const char *from, const char *to) {
    inspect(to, strlen(to));
    return NEXT(rename)(from, to);
}

char *realpath(const char *path, char *resolved) {
    inspect(path, strlen(path));
    return NEXT(realpath)(path, resolved);
}
