#include "heap/aliased/overlay.h"

#include "backend/mechanisms.h"
#include "heap/aliased/view.h"
#include "heap/reading.h"
#include "heap/shared.h"
#include "os/lock.h"
#include "os/memory.h"

#include <string.h>

enum {
    MAX_OVERLAYS = 16384
};

/* Each is a page's address, plus its kind. */
static uintptr_t overlays[MAX_OVERLAYS];
size_t shared_overlay_count;
static char *lifted;

static uintptr_t page_of(size_t index) {
    return round_down(overlays[index], PAGE);
}

bool overlay_add(uintptr_t page, enum overlay_kind kind) {
    runtime_lock();
    size_t index = 0;
    while (index < shared_overlay_count && overlays[index] != page + kind)
        index++;
    bool has_room = index < MAX_OVERLAYS;
    if (has_room) {
        overlays[index] = page + kind;
        shared_overlay_count = greater(shared_overlay_count, index + 1);
        view_at(page)->tampered = true;
    }
    runtime_unlock();
    return has_room;
}

void overlay_remove(uintptr_t start, size_t size, enum overlay_kind kinds) {
    if (!shared_overlay_count)
        return;
    runtime_lock();
    for (size_t i = shared_overlay_count; i--;) {
        if (page_of(i) - start >= size || !(overlays[i] & kinds))
            continue;
        if (overlays[i] & OVERLAY_MAPPED)
            host_mirror(canonical_of(page_of(i)), page_of(i), PAGE);
        overlays[i] = overlays[--shared_overlay_count];
        overlays[shared_overlay_count] = 0;
    }
    runtime_unlock();
}

void shared_copy_overlays(uintptr_t address) {
    struct object object;
    if (!shared_holds(address) || !heap_find(address, &object) || object.freed)
        return;
    runtime_lock();
    for (size_t i = 0; i < shared_overlay_count; i++) {
        uintptr_t from = greater(page_of(i), object.address);
        uintptr_t end = lesser(page_of(i) + PAGE, object.address + object.size);
        if (overlays[i] & OVERLAY_MAPPED && from < end && sys_readable(from))
            memcpy((void *)canonical_of(from), (const void *)from, end - from);
    }
    runtime_unlock();
}

void shared_read_overlays(words_visitor *visit, void *context) {
    for (size_t i = 0; i < shared_overlay_count; i++)
        if (overlays[i] & OVERLAY_MAPPED)
            read_words(page_of(i), page_of(i) + PAGE, &(struct reading){visit, context, true});
}

bool overlays_lift(void) {
    if (shared_overlay_count && !(lifted = memory_map(shared_overlay_count * PAGE)))
        return false;
    for (size_t i = 0; i < shared_overlay_count; i++)
        if (overlays[i] & OVERLAY_MAPPED)
            region_move(page_of(i), PAGE, (uintptr_t)lifted + i * PAGE, PAGE);
    return true;
}

bool overlays_put_back(void) {
    bool are_back = true;
    for (size_t i = 0; i < shared_overlay_count; i++) {
        if (overlays[i] & OVERLAY_WIPED)
            shared_discard(page_of(i), PAGE);
        else
            are_back &= region_move((uintptr_t)lifted + i * PAGE, PAGE, page_of(i), PAGE);
    }
    if (shared_overlay_count)
        memory_unmap((uintptr_t)lifted, shared_overlay_count * PAGE);
    return are_back;
}
