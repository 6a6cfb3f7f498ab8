#include "os/lock.h"

#include "os/check.h"
#include "os/sys.h"

#include <linux/futex.h>

enum {
    OPEN,
    HELD,
    CONTENDED
};
/* About the cost of going to sleep. */
enum {
    SPINS = 100
};

static _Atomic int state;
static __thread unsigned depth;

static bool try_lock(void) {
    int expected = OPEN;
    return atomic_compare_exchange_strong(&state, &expected, HELD);
}

void runtime_lock(void) {
    if (depth++)
        return;
    for (int spin = 0; spin < SPINS; spin++) {
        if (state == OPEN && try_lock())
            return;
        arch_relax();
    }
    while (atomic_exchange(&state, CONTENDED) != OPEN)
        sys(SYS_futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

bool runtime_try_lock(void) {
    if (depth || !try_lock())
        return false;
    depth = 1;
    return true;
}

void runtime_unlock(void) {
    ASSERT_LOCKED();
    if (depth == 1 && atomic_exchange(&state, OPEN) == CONTENDED)
        sys(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
    depth--;
}

bool runtime_lock_is_held(void) {
    return depth != 0;
}
