/* Random allocator calls from threads and forked children, checked against a model.
 *
 * The model knows each live object's size and contents, and which pointers dangle. Arguments: the
 * seed, the steps for each thread, and "revokes" if a dangling pointer must lead nowhere. */
#include "../testing.h"

#include <sys/syscall.h>

enum {
    THREADS = 4,
    CHILD_STEPS = 200,
    FORK_EVERY = 1000,
    MAX_GENERATION = 2
};

struct cell {
    pthread_mutex_t lock;
    char *object;
    size_t size;
    char value;
    char *dangling;
};

static struct cell cells[512];
static long steps_per_thread;
static bool revokes;
static int generation;
static int probe_file;

static void run_steps(uint64_t *state, long steps);

/* Mostly small, often next to a power of two, and now and then large. */
static size_t random_size(uint64_t *state) {
    switch (next_random(state) % 16) {
    case 0:
        return next_random(state) % (200 * KIB);
    case 1:
    case 2:
        return (2UL << next_random(state) % 16) + next_random(state) % 3 - 1;
    case 3:
    case 4:
        return next_random(state) % (2 * PAGE);
    default:
        return next_random(state) % 200;
    }
}

/* Asks the kernel directly, which answers with an error and not with a finding. */
static bool is_readable(const char *address) {
    return syscall(SYS_pwrite64, probe_file, address, 1, 0) == 1;
}

static void verify(const struct cell *cell) {
    CHECK(!cell->object || all_bytes_are(cell->object, cell->value, cell->size));
    CHECK(!cell->object || malloc_usable_size(cell->object) >= cell->size);
    CHECK(!cell->dangling || !revokes || !is_readable(cell->dangling));
}

static char *allocate(uint64_t *state, size_t size) {
    size_t alignment = 16;
    char *object = NULL;
    switch (next_random(state) % 8) {
    case 0:
        object = calloc(1, size);
        CHECK(all_bytes_are(object, 0, size));
        break;
    case 1:
        alignment <<= next_random(state) % 11;
        object = memalign(alignment, size);
        break;
    default:
        object = malloc(size);
    }
    CHECK(object != NULL && (uintptr_t)object % alignment == 0);
    return object;
}

static void change(struct cell *cell, uint64_t *state) {
    size_t size = random_size(state);
    if (cell->object == NULL) {
        cell->object = allocate(state, size);
    } else if (size > 0 && next_random(state) % 3 == 0) {
        cell->dangling = cell->object;
        cell->object = realloc(cell->object, size);
        CHECK(all_bytes_are(cell->object, cell->value, size < cell->size ? size : cell->size));
    } else {
        cell->dangling = cell->object;
        free(cell->object);
        cell->object = NULL;
        return;
    }
    cell->size = size;
    cell->value = (char)next_random(state);
    memset(cell->object, cell->value, size);
}

/* A cell that another thread had locked was in mid-change, so the child forgets it. */
static void become_child(uint64_t *state) {
    generation++;
    for (size_t i = 0; i < COUNT(cells); i++) {
        if (pthread_mutex_trylock(&cells[i].lock) == 0) {
            verify(&cells[i]);
            pthread_mutex_unlock(&cells[i].lock);
        } else {
            cells[i] = (struct cell){.lock = PTHREAD_MUTEX_INITIALIZER};
        }
    }
    run_steps(state, CHILD_STEPS);
    exit(0);
}

static void run_steps(uint64_t *state, long steps) {
    for (long step = 0; step < steps; step++) {
        struct cell *cell = &cells[next_random(state) % COUNT(cells)];
        pthread_mutex_lock(&cell->lock);
        verify(cell);
        change(cell, state);
        verify(cell);
        pthread_mutex_unlock(&cell->lock);

        if (next_random(state) % FORK_EVERY == 0 && generation < MAX_GENERATION) {
            pid_t child = fork();
            if (child == 0) {
                become_child(state);
            }
            CHECK(status_of(child) == 0);
        }
    }
}

static void *work(void *seed) {
    uint64_t state = (uintptr_t)seed * 0x9e3779b97f4a7c15;
    run_steps(&state, steps_per_thread);
    return NULL;
}

int main(int argc, char **argv) {
    uintptr_t seed = strtoul(argv[1], NULL, 10);
    steps_per_thread = strtol(argv[2], NULL, 10);
    revokes = argc > 3;
    probe_file = memfd_create("probe", 0);
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) {
        threads[i] = start_thread(work, (void *)(seed * THREADS + i + 1));
    }
    for (int i = 0; i < THREADS; i++) {
        join(threads[i]);
    }
    for (size_t i = 0; i < COUNT(cells); i++) {
        verify(&cells[i]);
        free(cells[i].object);
    }
    return 0;
}
