/* Correct uses of dangzero.h. They hold with and without the runtime. */
#include "slab.h"

static struct slab slab = {.size = 40};
static _Alignas(PAGE) char memory[64 * PAGE];

static void contents_and_alignment_are_kept(void) {
    const size_t sizes[] = {0, 1, 24, PAGE, 40 * PAGE}, offsets[] = {0, 1, 8, 64, 512};
    for (size_t i = 0; i < COUNT(sizes) * COUNT(offsets); i++) {
        size_t size = sizes[i / COUNT(offsets)], offset = offsets[i % COUNT(offsets)];
        char *chunk = memset(memory + offset, 'a', size);
        char *object = dangzero_pool_alloc(memory, chunk, size);
        CHECK((uintptr_t)object % (offset ? offset : PAGE) == 0);
        CHECK(all_bytes_are(object, 'a', size));
        memset(object, 'b', size);
        CHECK(dangzero_pool_free(memory, object) == chunk);
        CHECK(all_bytes_are(chunk, 'b', size));
    }
}

static void odd_calls_are_harmless(void) {
    errno = EDOM;
    CHECK(dangzero_pool_alloc(memory, NULL, 8) == NULL);
    CHECK(dangzero_pool_free(memory, NULL) == NULL);
    CHECK(dangzero_pool_free(memory, memory + 32) == memory + 32);
    dangzero_pool_free_all(&errno);
    CHECK(errno == EDOM);
}

static void pools_nest_and_end_apart(void) {
    static char outer, inner, other;
    char *block = dangzero_pool_alloc(&outer, memory, 256);
    char *kept = dangzero_pool_alloc(&other, memory + 256, 16);
    CHECK(dangzero_pool_free(&inner, block) == block);
    char *part = dangzero_pool_alloc(&inner, block, 32);
    *part = 'n';
    CHECK(dangzero_pool_free(&inner, part) == block);
    dangzero_pool_alloc(&inner, block + 32, 32);
    dangzero_pool_free_all(&inner);
    CHECK(*block == 'n');
    dangzero_pool_free_all(&outer);
    WRITE(kept);
    dangzero_pool_free_all(&other);
}

static void *share_the_slab(void *mark) {
    char *held[8] = {0};
    for (size_t i = 0; i < 1000; i++) {
        char **place = &held[i % COUNT(held)];
        CHECK(*place == NULL || all_bytes_are(*place, *(char *)mark, slab.size));
        slab_free(&slab, *place);
        *place = memset(slab_alloc(&slab), *(char *)mark, slab.size);
    }
    return NULL;
}

static void a_child_has_its_own_objects(void) {
    char *object = memset(slab_alloc(&slab), 'p', slab.size);
    pid_t child = fork();
    if (child == 0) {
        memset(object, 'c', slab.size);
        dangzero_pool_free_all(&slab);
        execl("/bin/true", "true", NULL);
    }
    CHECK(status_of(child) == 0);
    CHECK(all_bytes_are(object, 'p', slab.size));
    slab_free(&slab, object);
}

int main(void) {
    odd_calls_are_harmless();
    contents_and_alignment_are_kept();
    odd_calls_are_harmless();
    pools_nest_and_end_apart();
    pthread_t threads[] = {start_thread(share_the_slab, "a"), start_thread(share_the_slab, "b"),
                           start_thread(share_the_slab, "c")};
    for (size_t i = 0; i < COUNT(threads); i++) {
        join(threads[i]);
    }
    a_child_has_its_own_objects();
    /* The threads' last objects are still out, and only the pool knows of them: no leak. */
    return 0;
}
