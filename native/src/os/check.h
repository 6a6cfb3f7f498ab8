/* Assertions of the rules in native/README.md. Only the checked build has them. */
#pragma once

#include "os/lock.h"
#include "os/world.h"

#ifndef CHECKED
#define CHECKED 0
#endif

#define ASSERT(condition)                                                                          \
    (!CHECKED || (condition) ? (void)0 : check_fail(__FILE__, __LINE__, #condition))

#define ASSERT_LOCKED() ASSERT(runtime_lock_is_held())
#define ASSERT_WORLD_STOPPED() ASSERT(runtime_lock_is_held() && world_is_stopped())
/* No handler of the program's can run on this thread. */
#define ASSERT_SIGNALS_BLOCKED() ASSERT(check_signals_are_blocked())

/* Names the broken rule on stderr, and kills the process. */
_Noreturn void check_fail(const char *file, int line, const char *condition);
bool check_signals_are_blocked(void);
