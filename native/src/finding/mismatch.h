/* An object must be released by the family that made it: malloc, new or new[]. We know the family
 * of a call only while the program's operators are ours; see process/operators.h. */
#pragma once

#include "finding/finding.h"
#include "heap/room.h"

#include <link.h>

/* Whether no module replaces an operator, and the C++ library's are served by us. */
extern bool operators_are_ours;

enum cxx_library {
    NO_CXX_LIBRARY,
    LIBSTDCXX,
    LIBCXX
};

/* Which of them the module is, by its name. */
enum cxx_library operators_library_of(const struct link_map *module);

/* What a call says of the object that it releases. */
struct claim {
    enum entry family; /* ENTRY_MALLOC, ENTRY_NEW or ENTRY_NEW_ARRAY */
    size_t size;       /* SIZE_UNSAID from an unsized delete */
    size_t alignment;  /* 0 from one that is not aligned */
};

#define SIZE_UNSAID SIZE_MAX

INLINE enum entry family_of(stack_id allocation) {
    enum entry entry = stack_get(allocation)->entry;
    return entry == ENTRY_NEW || entry == ENTRY_NEW_ARRAY ? entry : ENTRY_MALLOC;
}

/* Reports it, unless the malloc or the free could have been some private operator's. */
NOINLINE void mismatch_examine(uintptr_t address, struct claim claim, struct call call);

INLINE void mismatch_check(uintptr_t address, struct claim claim, struct call call) {
    size_t size;
    const struct record *record = heap_live_record(address, &size);
    stack_id allocation = record ? moment_unpack(record->allocated, 0).stack : 0;
    if (allocation && unlikely(family_of(allocation) != claim.family ||
                               (claim.size != SIZE_UNSAID && claim.size != size) ||
                               record_alignment(record) != claim.alignment))
        mismatch_examine(address, claim, call);
}
