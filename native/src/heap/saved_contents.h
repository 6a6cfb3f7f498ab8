/* The contents of the objects that were freed last, for --keep-going, --core and a debugger.
 * Bounded; the oldest are overwritten, and then read as zeros. */
#pragma once

#include "heap/heap.h"

#define CONTENTS_RING_BYTES (16 * MIB)
/* Of a longer object only the start is kept. */
#define CONTENTS_MAX_SAVED MIB

enum {
    /* By serial number, so that a short run touches little of it. */
    CONTENTS_DIRECTORY_SLOTS = 1 << 18
};

struct saved {
    uint64_t serial, size;
    char bytes[];
};

struct contents {
    /* Each object's position, counted from the first byte ever saved. */
    uint64_t directory[CONTENTS_DIRECTORY_SLOTS];
    /* What starts near the end runs on past it. */
    char ring[CONTENTS_RING_BYTES + sizeof(struct saved) + CONTENTS_MAX_SAVED];
};

/* Whether `free` is to call contents_save. A debugger that attaches may set it. */
extern bool contents_are_wanted;
extern _Atomic uint64_t contents_next_position;

/* Needs the runtime lock. Otherwise the first contents_save does this. */
bool contents_init(void);

/* Saves an object that is about to be revoked. `serial` is that of its allocation. */
NOINLINE void contents_save(uint64_t serial, uintptr_t bytes, size_t size);

/* Copy the part of a freed object that lies in `page` to, or from, a buffer that stands for that
 * page. */
void contents_load(const struct object *object, uintptr_t page, char *buffer);
void contents_store(const struct object *object, uintptr_t page, const char *buffer);

/* The saved start of a freed object, and how long it is; NULL if it is gone. */
char *contents_find(const struct object *object, size_t *size);
