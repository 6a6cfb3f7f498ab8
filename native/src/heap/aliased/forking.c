/* Views across a fork. */
#include "heap/aliased/alias.h"
#include "heap/aliased/overlay.h"
#include "heap/aliased/own_storage.h"
#include "heap/aliased/snapshot.h"
#include "heap/ghost.h"
#include "heap/shared.h"
#include "os/check.h"
#include "os/sys.h"

/* Of the canonical heap, for the child; or 0. */
static uintptr_t copy;

bool shared_is_used(void) {
    return span_count != 0;
}

bool shared_needs_copy(void) {
    return shared_is_used() && backend->maps_spans;
}

void shared_prepare_fork(bool is_alone) {
    ASSERT_LOCKED();
    if (!shared_needs_copy())
        return;
    copy = snapshot_take(is_alone);
    own_storage_detach();
}

void shared_resume_parent(void) {
    own_storage_attach();
}

void shared_drop_copy(void) {
    if (copy)
        snapshot_drop(copy);
    copy = 0;
}

bool shared_rebuild_child(void) {
    ghosts_forget();
    alias_forget_views();
    if (backend->restart)
        backend->restart();
    if (shared_needs_copy() && !(copy && snapshot_adopt(copy)))
        return false;
    copy = 0;
    own_storage_attach();
    return overlays_lift() && views_rebuild() && overlays_put_back();
}

bool shared_is_missing(void) {
    return shared_needs_copy() && !sys_readable(SPANS_BASE);
}
