/* Gets ready for what the program gives up: system calls to a seccomp filter, or being root. */
#pragma once

#include <stdbool.h>

/* The program is about to make this system call. If that installs a filter, this returns true, and
 * sandbox_after must follow with whether the kernel took it. */
bool sandbox_before(long number, long first, long second, long third);
void sandbox_after(bool is_installed);

/* Lets a root CLI read the program and its libraries, while the process can still say so. */
void sandbox_vouch_for_modules(void);
