#include "finding/keep_going/seen.h"

#include "finding/event.h"
#include "finding/scripted.h"
#include "os/check.h"
#include "os/region.h"
#include "trace/index.h"
#include "trace/script/script.h"

#include <string.h>

struct identity {
    uint32_t kind, access;
    stack_id used, freed, allocated;
    uint32_t test;
};

struct bug {
    struct identity identity;
    uint64_t count;
    size_t count_position;
};

static struct index by_identity;
static uint32_t bug_count;

static struct bug *bug(uint32_t id) {
    return (struct bug *)region_table(REGION_SEEN) + id;
}

/* One process runs many of a script's tests, and the report names each that met the bug. */
static uint32_t hash_of_test(stack_id stack) {
    uint64_t hash = 0;
    for (const char *name = script_frame_at(stack, 0) ? scripted_test() : NULL; name && *name;
         name++)
        hash = hash_mix(hash, *name);
    return hash >> 32;
}

static struct identity identity_of(const struct finding *finding) {
    return (struct identity){finding->kind,
                             finding->access,
                             finding->moment.stack,
                             finding->object.release.stack,
                             finding->object.allocation.stack,
                             hash_of_test(finding->moment.stack)};
}

static uint32_t hash_of(struct identity identity) {
    return hash_mix(hash_mix(hash_mix(identity.test, identity.used), identity.freed),
                    identity.allocated) >>
           32;
}

static bool has_identity(uint32_t id, const void *identity) {
    return memcmp(&bug(id)->identity, identity, sizeof(struct identity)) == 0;
}

bool seen_again(const struct finding *finding) {
    ASSERT_LOCKED();
    struct identity identity = identity_of(finding);
    uint32_t id = index_find(&by_identity, hash_of(identity), has_identity, &identity);
    if (id)
        event_update_count(bug(id)->count_position, ++bug(id)->count);
    return id != 0;
}

void seen_add(const struct finding *finding, size_t count_position) {
    ASSERT_LOCKED();
    uint32_t id = bug_count + 1;
    if (!region_grow(REGION_SEEN, (id + 1) * sizeof(struct bug)))
        return;
    *bug(id) = (struct bug){identity_of(finding), 1, count_position};
    bug_count += index_add(&by_identity, hash_of(bug(id)->identity), id);
}

void seen_forget(void) {
    memset(&by_identity, 0, sizeof by_identity);
    bug_count = 0;
}
