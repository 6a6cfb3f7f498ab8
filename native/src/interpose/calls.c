/* The wrappers of calls.def. Each passes on six words, which suits any of their signatures. */
#include "finding/arguments.h"
#include "os/symbols.h"
#include "process/resume.h"

#include <string.h>

/* Not <poll.h> or <sys/socket.h>: they declare names that are defined here with other types. */
#include <bits/types/struct_iovec.h>
#include <linux/poll.h>

/* What to do when our signal cut the call short. */
enum waiting {
    ONCE, /* nothing: it does not wait, or libc or the kernel sees to it */
    RETRY,
    /* The first argument may be a socket with a timeout. */
    ACCEPTS,
    CONNECTS,
    /* As those, and the transfer may have been partial. */
    READS,
    WRITES,
};

enum {
    ARGUMENT_COUNT = 6,
    /* The words of a struct msghdr that hold its iovec array and that array's length. */
    MESSAGE_PARTS = 2,
};

struct wrapped {
    const char *name, *letters;
    enum waiting waiting;
    long (*next)(long, ...);
};

/* Makes the call, and leaves errno at 0 unless it sets it. */
INLINE long attempt(struct wrapped *wrapped, const long *a) {
    if (unlikely(!wrapped->next))
        wrapped->next = symbols_next(wrapped->name);
    errno = 0;
    resume_begin();
    return wrapped->next(a[0], a[1], a[2], a[3], a[4], a[5]);
}

static short events_of(const struct wrapped *wrapped) {
    return wrapped->waiting == READS || wrapped->waiting == ACCEPTS ? POLLIN : POLLOUT;
}

static long finish_transfer(const struct wrapped *wrapped, const long *a, long done) {
    const char *flags = strchr(wrapped->letters, 'o');
    const long *vector = wrapped->letters[1] == 'm' ? (const long *)a[1] + MESSAGE_PARTS : a + 1;
    struct iovec whole = {(void *)a[1], a[2]};
    bool is_whole = wrapped->letters[1] == 'b';
    return resume_transfer(
        (int)a[0], events_of(wrapped), is_whole ? &whole : (const struct iovec *)vector[0],
        is_whole ? 1 : (unsigned)vector[1], flags ? (int)a[flags - wrapped->letters] : 0, done);
}

static SLOW_PATH long carry_on(struct wrapped *wrapped, const long *a, long result) {
    while (wrapped->waiting != ONCE && resume_is_due(errno)) {
        if (wrapped->waiting != RETRY && !resume_socket((int)a[0], events_of(wrapped))) {
            if (wrapped->waiting == CONNECTS && errno == EAGAIN)
                errno = EINPROGRESS;
            return -1;
        }
        result = attempt(wrapped, a);
    }
    if (self.disturbance == DISTURBED_SHORT && wrapped->waiting >= READS && result > 0)
        result = finish_transfer(wrapped, a, result);
    self.disturbance = UNDISTURBED;
    return result;
}

static long perform(struct wrapped *wrapped, const long *arguments, struct call call) {
    int saved_errno = errno;
    bool reported = arguments_check_data(wrapped->name, wrapped->letters, arguments, call);
    long result = attempt(wrapped, arguments);
    if (unlikely(self.disturbance != UNDISTURBED))
        result = carry_on(wrapped, arguments, result);
    if (unlikely(errno == EFAULT) && !reported)
        arguments_check(wrapped->name, wrapped->letters, arguments, call);
    if (likely(errno == 0))
        errno = saved_errno;
    return result;
}

#define CALL(name, letters, waiting)                                                               \
    EXPORT long wrap_##name(long a, long b, long c, long d, long e, long f) SYMBOL_NAME(#name);    \
    long wrap_##name(long a, long b, long c, long d, long e, long f) {                             \
        static struct wrapped wrapped = {#name, letters, waiting, NULL};                           \
        return perform(&wrapped, (long[ARGUMENT_COUNT]){a, b, c, d, e, f}, THIS_CALL(ENTRY_NONE)); \
    }
#include "interpose/calls.def"
