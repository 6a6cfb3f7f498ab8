/* Starts the runtime in this program, at the first call into it. */
#pragma once

#include <stdbool.h>

/* Chooses the backend and the mode, and returns runtime_is_checking. */
bool runtime_start(void);
