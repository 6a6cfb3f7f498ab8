#include "process/idle.h"

#include "os/sys.h"
#include "run/options.h"

#include <fcntl.h>
#include <poll.h>

static bool is_any_ready(struct pollfd *files, size_t count) {
    return sys(SYS_ppoll, files, count, &(struct timespec){0}, NULL) > 0;
}

static bool is_nonblocking(int file) {
    long flags = sys(SYS_fcntl, file, F_GETFL);
    return flags >= 0 && flags & O_NONBLOCK;
}

static void close_by(void (*close)(void)) {
    if (self.phase != THREAD_READY) /* a handler has interrupted the allocator */
        return;
    self.phase = THREAD_BUSY;
    close();
    self.phase = THREAD_READY;
}

void idle_check_wait(bool will_sleep) {
    if (will_sleep)
        close_by(fast_close_queue);
    close_by(fast_close_overdue);
}

void idle_before_fork(void) {
    if (options.fast)
        close_by(fast_close_all);
}

void idle_check_files(struct pollfd *files, size_t count) {
    idle_check_wait(!is_any_ready(files, count));
}

/* A busy server's sockets do not block, and that is the cheaper question. */
void idle_check_input(int file, bool may_be_nonblocking) {
    idle_check_wait(!(may_be_nonblocking && is_nonblocking(file)) &&
                    !is_any_ready(&(struct pollfd){file, POLLIN, 0}, 1));
}

void idle_check_stream(const FILE *stream) {
    if (stream && stream->_IO_read_ptr >= stream->_IO_read_end && stream->_fileno >= 0)
        idle_check_input(stream->_fileno, true);
}
