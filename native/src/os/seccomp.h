/* The seccomp filters that the program has installed. We run each of our system calls through
 * them first, and do without any that they would not simply allow. Safe in a signal handler. */
#pragma once

#include "base/base.h"

/* NULL until there is one. A filter of one thread is taken to bind them all. */
extern struct seccomp_filter *_Atomic seccomp_filters;

/* Just before the kernel gets it, with the runtime lock held. Returns false if it cannot be read,
 * as the kernel will find. It binds the calling thread only from seccomp_settle on. */
bool seccomp_add(uintptr_t program);
bool seccomp_add_strict(void);
void seccomp_settle(bool is_installed);

/* Whether the caller must not make this call now. */
bool seccomp_refuses(long number, long a, long b, long c, long d, long e, long f);

/* The rest count a filter that has yet to settle. */
bool seccomp_will_refuse(long number, long a, long b, long c, long d, long e, long f);

/* For a call whose arguments filters do not look at. */
INLINE bool seccomp_allows(long number) {
    return likely(!seccomp_filters) || !seccomp_will_refuse(number, 0, 0, 0, 0, 0, 0);
}

/* Whether such a call would do worse than fail. */
bool seccomp_punishes(long number);
