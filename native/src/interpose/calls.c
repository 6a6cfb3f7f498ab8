/* The wrappers of the rows of calls.def that reach the kernel. Each passes on six words, which
 * suits any of their signatures. */
#include "finding/arguments.h"
#include "interpose/rules.h"
#include "os/memory.h"
#include "os/symbols.h"
#include "process/idle.h"
#include "process/resume.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <utime.h>

/* What to do when our signal cut the call short. */
enum waiting {
    ONCE, /* nothing: it does not wait, or libc or the kernel sees to it */
    RETRY,
    SLEEPS, /* the same, for a call that may wait for good */
            /* The first argument may be a socket with a timeout. */
    ACCEPTS,
    CONNECTS,
    /* As those, and the transfer may have been partial. */
    RECEIVES,
    SENDS,
};

enum {
    /* The words of a struct msghdr that hold its iovec array and that array's length. */
    MESSAGE_PARTS = 2,
};

struct wrapped {
    const char *name, *letters;
    enum waiting waiting;
    rule *before, *after;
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
    return wrapped->waiting == RECEIVES || wrapped->waiting == ACCEPTS ? POLLIN : POLLOUT;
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
        if (wrapped->waiting >= ACCEPTS && !resume_socket((int)a[0], events_of(wrapped))) {
            if (wrapped->waiting == CONNECTS && errno == EAGAIN)
                errno = EINPROGRESS;
            return -1;
        }
        result = attempt(wrapped, a);
    }
    if (self.disturbance == DISTURBED_SHORT && wrapped->waiting >= RECEIVES && result > 0)
        result = finish_transfer(wrapped, a, result);
    self.disturbance = UNDISTURBED;
    return result;
}

INLINE long complete(struct wrapped *wrapped, const long *arguments) {
    long result = attempt(wrapped, arguments);
    return likely(self.disturbance == UNDISTURBED) ? result : carry_on(wrapped, arguments, result);
}

/* The kernel would stop at the end of the buffer's last page, and call that a short read. Only a
 * longer buffer can tell whether it had more to give. */
static SLOW_PATH long complete_aside(struct wrapped *wrapped, const long *a) {
    long aside = sys(SYS_mmap, NULL, a[2], PROT_READ_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (aside < 0)
        return complete(wrapped, a);
    long result = complete(wrapped, (long[]){a[0], aside, a[2], a[3], a[4], a[5]});
    if (result > 0)
        memcpy((void *)a[1], (const void *)aside, lesser(result, heap_room(a[1])));
    memory_unmap(aside, a[2]);
    return result;
}

static void prepare_to_wait(const struct wrapped *wrapped, int file) {
    if (events_of(wrapped) == POLLIN)
        idle_before_read(file);
    else
        idle_before_wait(wrapped->waiting == SLEEPS);
}

static long perform(struct wrapped *wrapped, const long *arguments, struct call call) {
    int saved_errno = errno;
    prepare_to_wait(wrapped, (int)arguments[0]);
    bool reported = arguments_check_data(wrapped->name, wrapped->letters, arguments, call);
    struct libc_call bounds = {
        .name = wrapped->name, .call = call, .is_system = !strchr(wrapped->letters, 'f')};
    wrapped->before(&bounds, (const uintptr_t *)arguments, 0);
    libc_call_begin(&bounds);
    long result = unlikely(bounds.may_be_cut_short && wrapped->letters[1] == 'b')
                      ? complete_aside(wrapped, arguments)
                      : complete(wrapped, arguments);
    libc_call_end(&bounds);
    wrapped->after(&bounds, (const uintptr_t *)arguments, result);
    if (unlikely(errno == EFAULT) && !reported)
        arguments_check(wrapped->name, wrapped->letters, arguments, call);
    if (likely(errno == 0))
        errno = saved_errno;
    return result;
}

#define PLAIN(...)
#define SEARCH(...)
#define FILLS(...)
#define FORMATTED(...)
#define CALL(name, letters, waiting, before, after)                                                \
    RULE(before_##name, before)                                                                    \
    RULE(after_##name, after)                                                                      \
    EXPORT long wrap_##name(long a, long b, long c, long d, long e, long f) SYMBOL_NAME(#name);    \
    long wrap_##name(long a, long b, long c, long d, long e, long f) {                             \
        static struct wrapped wrapped = {#name,         letters,      waiting,                     \
                                         before_##name, after_##name, NULL};                       \
        return perform(&wrapped, (long[ARGUMENT_COUNT]){a, b, c, d, e, f}, THIS_CALL(ENTRY_NONE)); \
    }
#include "interpose/calls.def"
