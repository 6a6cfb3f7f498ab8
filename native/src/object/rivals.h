/* Other allocators in the process. */
#pragma once

/* Why we cannot be this process's only allocator, or NULL. */
const char *rivals_find(void);

/* Makes libc's own symbols for the malloc family mean ours. A library that is loaded with
 * RTLD_DEEPBIND, or looks them up in libc, would otherwise mix two heaps. */
void rivals_displace(void);
