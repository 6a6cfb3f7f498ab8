/* The guest as a whole: its settings, and the processes in it. */
#pragma once

#include <stdbool.h>

/* Writes a setting of the kernel's, in /proc. */
void system_set(const char *path, const char *value);

/* Sets the kernel up, and keeps this process running when the program floods the machine. */
void system_init(void);

/* Undoes the latter, in the program's process. */
void system_drop_favours(void);

/* Stops the machine if its kernel offers ring 0, but a program cannot run there. */
void system_check_ring0(void);

/* Whether any of the program's processes is left. */
bool system_has_survivors(void);

/* Names them to the CLI and kills them. Also reports those killed for lack of memory. */
void system_end_survivors(void);

/* At each heartbeat. */
void system_end_thrashing(void);
