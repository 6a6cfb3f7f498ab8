/* Where a thread may wait for good, for another one or for a line of input. Only --fast cares. */
#include "os/symbols.h"
#include "process/idle.h"

/* Each passes on four words, which suits any of their signatures. */
#define PASSES_ON(name, first)                                                                     \
    EXPORT long wrap_##name(long a, long b, long c, long d) SYMBOL_NAME(#name);                    \
    long wrap_##name(long a, long b, long c, long d) {                                             \
        first;                                                                                     \
        return NEXT_AS(long (*)(long, long, long, long), #name)(a, b, c, d);                       \
    }

#define WAITS_FOR_THREAD(name) PASSES_ON(name, idle_before_wait(true))

WAITS_FOR_THREAD(pthread_cond_wait)
WAITS_FOR_THREAD(pthread_cond_timedwait)
WAITS_FOR_THREAD(pthread_cond_clockwait)
WAITS_FOR_THREAD(pthread_join)
WAITS_FOR_THREAD(pthread_barrier_wait)
WAITS_FOR_THREAD(cnd_wait)
WAITS_FOR_THREAD(cnd_timedwait)
WAITS_FOR_THREAD(thrd_join)
WAITS_FOR_THREAD(sem_wait)

PASSES_ON(getline, idle_before_stream((FILE *)c))

/* glibc has two versions of the condition variable. The waits above lead to the newer, so these
 * must too, whichever the caller was linked with. */
PASSES_ON(pthread_cond_init, )
PASSES_ON(pthread_cond_destroy, )
PASSES_ON(pthread_cond_signal, )
PASSES_ON(pthread_cond_broadcast, )
