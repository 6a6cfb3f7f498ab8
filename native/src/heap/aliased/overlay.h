/* Pages of objects in views that must behave specially in a forked child: those over which the
 * program has mapped shared memory, and those that it wants wiped. */
#pragma once

#include "heap/heap.h"

enum overlay_kind {
    OVERLAY_MAPPED = 1,
    OVERLAY_WIPED = 2
};

/* False if there is no room. These take the runtime lock. */
bool overlay_add(uintptr_t page, enum overlay_kind kind);
/* For a mapped page, this puts the view back. */
void overlay_remove(uintptr_t start, size_t size, enum overlay_kind kinds);

/* In a forked child, around the rebuilding of its views. False if there was no memory. */
bool overlays_lift(void);
bool overlays_put_back(void);
