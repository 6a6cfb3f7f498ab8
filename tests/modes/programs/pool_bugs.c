/* One bug for each argument, with an object of a slab whose address it prints. */
#include "slab.h"

static struct slab slab = {.size = 40};
char *object;

static void churn_the_slab(void) {
    for (int i = 0; i < 3000; i++) {
        slab_free(&slab, slab_alloc(&slab));
    }
}

/* The object is held by another, whose chunk also still has a pointer from its last use. */
static void hold(void) {
    char **holder = (char **)slab_alloc(&slab);
    holder[2] = object;
    slab_free(&slab, holder);
    holder = (char **)slab_alloc(&slab);
    holder[2] = NULL;
    holder[3] = object;
}

int main(int count, char **arguments) {
    const char *bug = arguments[count - 1];
    dprintf(STDOUT_FILENO, "%lu\n", (unsigned long)&slab);
    if (is(bug, "large")) {
        slab.size = 100000;
    }
    object = slab_alloc(&slab); /* ALLOC */
    if (is(bug, "overrun")) {
        WRITE(object + slab.size);
    } else if (is(bug, "interior")) {
        slab_free(&slab, object + 8);
    } else if (is(bug, "to-heap")) {
        free(object);
    } else if (is(bug, "held")) {
        hold();
    }
    slab_free(&slab, object); /* FREE */
    if (is(bug, "twice")) {
        slab_free(&slab, object);
        CHECK(slab_alloc(&slab) != NULL && slab.free_list == NULL);
    } else if (is(bug, "late")) {
        churn_the_slab();
    } else if (is(bug, "forked") && fork() != 0) {
        return wait(NULL) < 0;
    }
    READ(object + 4); /* USE */
    puts("went on");
    return 0;
}
