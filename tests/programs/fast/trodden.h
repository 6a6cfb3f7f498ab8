/* One allocation site and one freeing path, which a warm-up makes ordinary for --fast. */
#pragma once

#include "../testing.h"

#include <sys/syscall.h>

struct node {
    struct node *next;
    char *name;
    long value;
};

enum {
    WARM_UP = 5000,
    /* Enough for several views to die. */
    PAST_THE_BATCH = 20000
};

static NOINLINE struct node *make(void) {
    return (struct node *)opaque(malloc(sizeof(struct node))); /* ALLOC */
}

static NOINLINE void drop(struct node *node) {
    free(node); /* FREE */
}

/* By asking the kernel, which takes no wrapper and no fault. */
static inline bool is_open(const void *object) {
    return syscall(SYS_rt_sigprocmask, -1, object, NULL, sizeof(long)) == -1 && errno == EINVAL;
}

/* Makes and frees `count` objects. Returns the last, or with `queued` a later one that is still
 * open, as a few frees of any path are exact. */
static NOINLINE struct node *tread(long count, bool queued) {
    for (long done = 1;; done++) {
        struct node *node = make();
        drop(node);
        if (done >= count && (!queued || is_open(node)))
            return node;
        CHECK(done < count + 1000);
    }
}
