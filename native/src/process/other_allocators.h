/* Other allocators in the process. */
#pragma once

/* Why we cannot be this process's only allocator, or NULL. */
const char *other_allocators_find(void);

/* At start-up: from now on we are. */
void other_allocators_take_charge(void);

/* Makes libc's own symbols for the malloc family mean ours, now or at start-up. A library that is
 * loaded with RTLD_DEEPBIND, or looks them up in libc, would otherwise mix two heaps. It copies a
 * dozen pages of libc, so it waits for the first call to the loader. Calls nothing in libc. */
void other_allocators_expect_lookups(void);
