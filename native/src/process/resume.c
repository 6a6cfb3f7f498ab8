#include "process/resume.h"

#include "os/sys.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

bool resume_socket(int socket, short events) {
    struct timeval limit = {0};
    socklen_t size = sizeof limit;
    sys(SYS_getsockopt, socket, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
        &size);
    if (!limit.tv_sec && !limit.tv_usec)
        return true;
    int ready = ppoll(&(struct pollfd){.fd = socket, .events = events}, 1,
                      &(struct timespec){limit.tv_sec, limit.tv_usec * 1000}, NULL);
    if (ready == 0)
        errno = EAGAIN;
    return ready > 0;
}

static long move(int file, short events, char *bytes, size_t size, int flags, bool is_socket) {
    if (events == POLLIN)
        return recv(file, bytes, size, flags);
    return is_socket ? send(file, bytes, size, flags | MSG_NOSIGNAL) : write(file, bytes, size);
}

long resume_transfer(int file, short events, const struct iovec *parts, size_t count, int flags,
                     long done) {
    struct stat status = {0};
    int type = SOCK_STREAM, saved_errno = errno;
    socklen_t type_size = sizeof type;
    sys(SYS_fstat, file, &status);
    sys(SYS_getsockopt, file, SOL_SOCKET, SO_TYPE, &type, &type_size);
    if (S_ISREG(status.st_mode) || type != SOCK_STREAM ||
        (events == POLLIN && (flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL))
        return done;

    size_t skip = done;
    for (size_t i = 0; i < count; i++) {
        size_t skipped = lesser(skip, parts[i].iov_len), size = parts[i].iov_len - skipped;
        skip -= skipped;
        long moved = size ? move(file, events, (char *)parts[i].iov_base + skipped, size, flags,
                                 S_ISSOCK(status.st_mode))
                          : 0;
        done += moved > 0 ? moved : 0;
        if (moved != (long)size)
            break;
    }
    errno = saved_errno;
    return done;
}
