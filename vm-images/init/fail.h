/* Giving up. The reason goes to the console, which the CLI shows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Stops the machine, with errno's message, unless `ok`. */
void need(bool ok, const char *what);

/* Makes room for element `count` of an array, and for a zeroed one after it. */
void *grow(void *array, size_t count, size_t element_size);

/* QEMU runs with -no-reboot, so this ends it. */
_Noreturn void stop_machine(void);
