/* The one way to look at an object, whichever heap it is in. Each folder here is a heap, and
 * answers through its `struct heap`.
 *
 * Looking takes no lock and is safe in a signal handler; the answers are exact only while the
 * world is stopped. Reading contents needs the runtime lock. */
#pragma once

#include "heap/record.h"
#include "os/region.h"

struct object {
    uintptr_t address;
    size_t size;
    bool freed, has_canary, has_front_canary;
    /* Where we can read a live object, whatever the program did to its alias. */
    uintptr_t bytes;
    /* NULL for an object that is not protected. */
    struct record *record;
    struct moment allocation, release;
};

typedef void object_visitor(const struct object *object, void *context);
typedef void words_visitor(const uintptr_t *start, const uintptr_t *end, void *context);

/* The first four are as the functions of the same names below, for this heap alone. */
struct heap {
    bool (*find)(uintptr_t address, struct object *object);
    void (*each_live)(object_visitor *visit, void *context);
    void (*read)(const struct object *object, words_visitor *visit, void *context);
    /* NULL if there is no faster way than one object after another. */
    void (*read_all)(words_visitor *visit, void *context);

    /* Makes the freed objects that have no mark ready for reuse. `marks` has a byte for each
     * 1 << `mark_shift` bytes of `region`, which is 1 if anything points there. NULL if the heap
     * never reuses an address. */
    void (*sweep)(const uint8_t *marks);
    enum region_id region;
    unsigned mark_shift;

    /* As heap_each_touched. NULL if such a write can reach only the object that it is near. */
    void (*each_touched)(uintptr_t address, size_t size, object_visitor *visit, void *context);

    /* As heap_could_be_stale_write. May be NULL. */
    bool (*could_be_stale_write)(uintptr_t written, struct object *stale);

    /* The program maps, protects or advises on these pages. May be NULL. */
    void (*note_tampering)(uintptr_t start, size_t size);

    /* Whether the kernel can tell which of its pages were written. */
    bool is_watchable;
    /* Whether mlockall should lock its pages, as it would glibc's. */
    bool is_lockable;
};

extern const struct heap aliased_heap, large_heap, plain_heap, sparse_heap, spare_heap;

/* Where --bounds wants objects to have a guard. Set once, at start-up. */
extern enum guard_side {
    GUARD_NONE,
    GUARD_AFTER,
    GUARD_BEFORE
} heap_guard_side;

/* The heap whose addresses include `address`, or NULL. */
const struct heap *heap_of(uintptr_t address);

/* The same question, counting the canonical heap behind the aliases. */
bool heap_holds(uintptr_t address);

/* The object, live or freed, to which the page, guard or slot of `address` belongs. `address`
 * itself may lie outside its bytes. */
bool heap_find(uintptr_t address, struct object *object);

/* Counts the address just past the end, as C does. */
INLINE bool object_reaches(const struct object *object, uintptr_t address) {
    return address - object->address <= object->size;
}

/* How far `address` lies outside the object. */
INLINE uintptr_t object_distance(const struct object *object, uintptr_t address) {
    uintptr_t end = object->address + object->size;
    return address < object->address ? object->address - address
           : address < end           ? 0
                                     : address - end;
}

void heap_each_live(object_visitor *visit, void *context);

/* Visits the live objects whose bytes or canaries a write at `address` would change. Pages are
 * shared, so those include objects at quite other addresses. */
void heap_each_touched(uintptr_t address, size_t size, object_visitor *visit, void *context);

/* Visits a live object's contents, but for pages that it never touched or cannot read. */
void heap_read(const struct object *object, words_visitor *visit, void *context);

/* The same for all live objects, much faster, and without saying which is which. */
void heap_read_all(words_visitor *visit, void *context);

/* Whether the byte at `written` could have been changed through a dangling pointer that no longer
 * faults. If so, `stale` is the freed object that had that byte, or has no address if its record is
 * gone. Needs the runtime lock. */
bool heap_could_be_stale_write(uintptr_t written, struct object *stale);

void heap_note_tampering(uintptr_t start, size_t size);

/* Whether a fault at `address` can be on a page that we took away, or never gave. */
bool heap_may_have_closed(uintptr_t address);

/* Objects near `address` start at least this far apart. */
size_t heap_spacing(uintptr_t address);
