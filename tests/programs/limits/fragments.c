/* Frees every other one of many objects, so that each free costs two mappings under mprotect:
 * fragments OBJECTS FREES WHAT-THEN. The array keeps pointing to the freed ones. */
#include "../memory_use.h"

#include <sys/syscall.h>

enum {
    SIZE = 32,
    NEWEST = 10000,
    THREADS = 4,
};

static char **objects;
static long count, frees;

/* The kernel reads the set before it rejects the operation, and no wrapper sees the pointer. */
static bool is_open(const char *object) {
    return syscall(SYS_rt_sigprocmask, -1, object, NULL, sizeof(long)) < 0 && errno == EINVAL;
}

static void *free_a_share(void *first) {
    for (long i = (long)first; i < frees; i += THREADS) {
        free(objects[2 * i]);
        CHECK(!is_open(objects[2 * i]));
    }
    return NULL;
}

static void free_in_threads(void) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) {
        threads[i] = start_thread(free_a_share, (void *)i);
    }
    for (long i = 0; i < THREADS; i++) {
        join(threads[i]);
    }
}

static void free_in_order(bool keep_pointers) {
    for (long i = 0; i < frees; i++) {
        free(objects[2 * i]); /* FREE */
        CHECK(!is_open(objects[2 * i]));
        CHECK(i < NEWEST - 1 || !keep_pointers || !is_open(objects[2 * (i - NEWEST + 1)]));
        objects[2 * i] = keep_pointers ? objects[2 * i] : NULL;
    }
}

static void print_open_ones(void) {
    long open = 0;
    for (long i = 0; i < frees; i++) {
        open += is_open(objects[2 * i]);
    }
    printf("%ld\n", open);
}

static void take_mappings(long wanted) {
    for (long i = 0; i < wanted; i++) {
        int protection = i % 2 ? PROT_READ : PROT_NONE;
        CHECK(mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    }
}

/* Smaller objects take the freed bytes, so some have a canary where the first object was. */
static void write_to_the_oldest(void) {
    for (long i = 0; i < 4 * count; i++) {
        opaque(malloc(8));
    }
    for (int i = 0; i < SIZE; i++) {
        WRITE(opaque(objects[0]) + i);
    }
}

/* Few survive, and the pointers to all the others stay. */
static void outgrow_the_views(void) {
    for (long i = 0; i < count; i++) {
        objects[i] = malloc(SIZE);
        if (i % 256) {
            free(objects[i]);
        }
    }
}

int main(int argc, char **argv) {
    count = strtol(argv[1], NULL, 10);
    frees = strtol(argv[2], NULL, 10);
    const char *then = argv[3];
    objects = calloc(count, sizeof *objects);
    if (is(then, "outgrow")) {
        take_mappings(proc_field("/proc/sys/vm/max_map_count", "%ld") - frees);
        outgrow_the_views();
        return 0;
    }
    for (long i = 0; i < count; i++) {
        objects[i] = malloc(SIZE); /* ALLOC */
    }
    if (is(then, "threads")) {
        free_in_threads();
    } else {
        free_in_order(!is(then, "forget"));
    }

    pid_t child = strstr(then, "child") ? fork() : 0;
    if (child) {
        return status_of(child);
    }
    if (strstr(then, "count") || is(then, "threads")) {
        print_open_ones();
    } else if (strstr(then, "newest") || strstr(then, "oldest")) {
        READ(opaque(objects[strstr(then, "newest") ? 2 * (frees - 1) : 0]) + 8); /* USE */
    } else if (is(then, "free-again")) {
        free(objects[0]);
    } else if (is(then, "stale-write")) {
        write_to_the_oldest();
    } else if (is(then, "map")) {
        take_mappings(proc_field("/proc/sys/vm/max_map_count", "%ld") / 8 * 7);
        join(start_thread(free_a_share, (void *)frees));
    }
    return 0;
}
