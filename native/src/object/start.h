/* Starts the runtime in this program, at the first call into it. */
#pragma once

#include <stdbool.h>

/* False before start-up, and in a process that we only pass calls through. */
extern bool runtime_is_checking;

/* Chooses the backend and the policy, and returns runtime_is_checking. */
bool runtime_start(void);
