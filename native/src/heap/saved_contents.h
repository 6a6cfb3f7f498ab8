/* With --keep-going: the contents of the objects that were freed last, for their ghosts. Bounded;
 * the oldest are overwritten, and then read as zeros. Takes no lock. */
#pragma once

#include "heap/heap.h"

bool contents_init(void);

/* Saves an object that is about to be revoked. `serial` is that of its allocation. */
NOINLINE void contents_save(uint64_t serial, uintptr_t bytes, size_t size);

/* Copy the part of a freed object that lies in `page` to, or from, a buffer that stands for that
 * page. */
void contents_load(const struct object *object, uintptr_t page, char *buffer);
void contents_store(const struct object *object, uintptr_t page, const char *buffer);

/* The saved start of a freed object, and how long it is; NULL if it is gone. */
char *contents_find(const struct object *object, size_t *size);
