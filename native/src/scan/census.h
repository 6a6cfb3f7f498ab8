/* One way to look at an object, whichever heap it is in. Takes no lock and is safe in a signal
 * handler; the answers are exact only while the world is stopped. */
#pragma once

#include "heap/record.h"

struct object {
    uintptr_t address;
    size_t size;
    bool freed, has_canary;
    /* Where we can read a live object, whatever the program did to its alias. */
    uintptr_t bytes;
    /* NULL in the plain heap, which keeps no history. */
    struct record *record;
    struct moment allocation, release;
};

/* Set once the program has used mprotect or madvise on a large or plain object, whose pages may
 * then be unreadable. */
extern bool census_tampered;

/* The object, live or freed, to which the page or slot of `address` belongs. `address` itself may
 * lie outside its bytes. */
bool census_find(uintptr_t address, struct object *object);

/* Counts the address just past the end, as C does. */
INLINE bool object_reaches(const struct object *object, uintptr_t address) {
    return address - object->address <= object->size;
}

typedef void object_visitor(const struct object *object, void *context);
void census_each_live(object_visitor *visit, void *context);

typedef void words_visitor(const uintptr_t *start, const uintptr_t *end, void *context);

/* Visits a live object's contents, but for pages that it never touched or cannot read. The caller
 * holds the runtime lock. */
void census_read(const struct object *object, words_visitor *visit, void *context);

/* The same for all live objects, much faster, and without saying which is which. */
void census_read_all(words_visitor *visit, void *context);

/* Visits the touched pages of [start, end). `doubtful` has each page tried first. */
void census_read_range(uintptr_t start, uintptr_t end, bool doubtful, words_visitor *visit,
                       void *context);
