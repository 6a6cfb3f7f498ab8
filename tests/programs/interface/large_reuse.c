/* Large objects that are made from the pages of freed ones show nothing of them. */
#include "../testing.h"

enum {
    ROUNDS = 300,
    SLOTS = 6,
    SIZE = 256 * KIB
};

static void churn_sizes(void) {
    char *objects[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    uint64_t random = 1;
    for (int round = 0; round < ROUNDS; round++) {
        size_t slot = next_random(&random) % SLOTS;
        CHECK(all_bytes_are(objects[slot], (int)slot + 1, sizes[slot] / 2));
        free(objects[slot]);
        size_t size = sizes[slot] = 128 * KIB + next_random(&random) % (round % 9 ? MIB : 3 * MIB);
        char *object = objects[slot] = opaque(calloc(size, 1));
        CHECK(all_bytes_are(object, 0, size));
        memset(object, (int)slot + 1, size / 2);
        object[size / 2 + next_random(&random) % (size / 2)] = 'x';
    }
}

/* These pass the kept pages by for a while, and then try them again. */
static void churn_sparsely(void) {
    for (int round = 0; round < ROUNDS; round++) {
        char *object = opaque(calloc(SIZE, 1));
        CHECK(all_bytes_are(object, 0, SIZE));
        memset(object, 'x', round % 100 < 90 ? 1 : SIZE);
        free(opaque(object));
    }
}

static char *page_of(const char *object) {
    return opaque(object) + PAGE - (uintptr_t)object % PAGE;
}

static void keep_a_file_out_of_it(void) {
    int file = memfd_create("file", 0);
    CHECK(ftruncate(file, PAGE) == 0 && pwrite(file, "kept", 4, 0) == 4);
    CHECK(mallopt(M_MMAP_THRESHOLD, MIB)); /* so that glibc unmaps each of them */
    free(filled(8 * MIB, 1)); /* the pages of the first object of a size are never kept */
    char *object = filled(8 * MIB, 1);
    CHECK(mmap(page_of(object), PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) !=
          MAP_FAILED);
    free(object);
    free(filled(8 * MIB, 2));
    char text[5] = "";
    CHECK(pread(file, text, 4, 0) == 4 && is(text, "kept"));
}

static void keep_a_child_apart(void) {
    churn(3, SIZE);
    char *object = filled(SIZE, 3);
    pid_t child = fork();
    if (child == 0) {
        free(object);
        free(filled(SIZE, 4));
        _exit(0);
    }
    CHECK(status_of(child) == 0);
    CHECK(all_bytes_are(object, 3, SIZE) && all_bytes_are(calloc(SIZE, 1), 0, SIZE));
}

int main(void) {
    keep_a_file_out_of_it();
    churn_sizes();
    churn_sparsely();
    keep_a_child_apart();
    return 0;
}
