#include "os/lock.h"

#include "os/check.h"
#include "os/sys.h"

#include <linux/futex.h>
#include <time.h>

enum {
    OPEN = 0,
    CONTENDED = 1 << 30,
    /* A core that falls idle can take a millisecond to wake in a virtual machine, so a thread waits
     * a good part of that first. Between its rounds of spinning it lets other work run. */
    SPINS = 100,
    ROUNDS = 100,
    POLL_NS = 1000 * 1000,
};

/* The holder's ticket. One write both takes the lock and says who has it, so a signal handler is
 * never in doubt. */
static _Atomic int state;
static __thread int ticket, owed_signal;
/* How often the holder has taken it again. */
static __thread volatile unsigned nested;

static int own_ticket(void) {
    static _Atomic unsigned issued;
    if (unlikely(!ticket))
        ticket = (int)(atomic_fetch_add(&issued, 1) % (CONTENDED - 1)) + 1;
    return ticket;
}

static bool take(int flags) {
    int expected = OPEN;
    return atomic_compare_exchange_strong(&state, &expected, own_ticket() | flags);
}

bool runtime_lock_is_held(void) {
    return (atomic_load_explicit(&state, memory_order_relaxed) & ~CONTENDED) == own_ticket();
}

/* Returns whether the time ran out. */
static bool sleep_while_held(const struct timespec *timeout) {
    int seen = state;
    return seen != OPEN && atomic_compare_exchange_strong(&state, &seen, seen | CONTENDED) &&
           sys(SYS_futex, &state, FUTEX_WAIT_PRIVATE, seen | CONTENDED, timeout) == -ETIMEDOUT;
}

static SLOW_PATH void wait_and_take(void) {
    for (int spin = 1; spin < SPINS * ROUNDS; spin++) {
        if (state == OPEN && take(0))
            return;
        arch_relax();
        if (spin % SPINS == 0)
            sys(SYS_sched_yield);
    }
    while (!take(CONTENDED))
        sleep_while_held(NULL);
}

void runtime_lock(void) {
    if (runtime_lock_is_held())
        nested++;
    else if (unlikely(!take(0)))
        wait_and_take();
}

bool runtime_try_lock(void) {
    return take(0);
}

/* Only time spent asleep counts, and not time for which the holder had this thread stopped. */
bool runtime_lock_within(unsigned milliseconds) {
    while (!take(CONTENDED)) {
        if (sleep_while_held(&(struct timespec){.tv_nsec = POLL_NS}) && !milliseconds--)
            return false;
    }
    return true;
}

static SLOW_PATH void raise_owed_signal(void) {
    int signal = owed_signal;
    owed_signal = 0;
    sys(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), signal);
}

void runtime_unlock(void) {
    ASSERT_LOCKED();
    if (nested) {
        nested--;
        return;
    }
    if (unlikely(atomic_exchange(&state, OPEN) & CONTENDED))
        sys(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
    if (unlikely(owed_signal))
        raise_owed_signal();
}

void runtime_raise_at_unlock(int signal) {
    ASSERT_LOCKED();
    owed_signal = signal;
}
