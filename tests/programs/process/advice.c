/* madvise on the whole pages of a heap object does what it does on private memory. */
#include "../testing.h"

static void advise(char *object, size_t size) {
    char *first = object + -(uintptr_t)object % PAGE;
    size_t length = (object + size - first) / PAGE * PAGE;
    memset(object, 'a', size);
    CHECK(madvise(first, length, MADV_DONTNEED) == 0);
    CHECK(all_bytes_are(object, 'a', first - object));
    CHECK(all_bytes_are(first, 0, length));
    CHECK(madvise(first, length, MADV_FREE) == 0);

    memset(object, 'b', size);
    CHECK(madvise(first, length, MADV_DONTDUMP) == 0);
    CHECK(madvise(first, length, MADV_WIPEONFORK) == 0);
    pid_t child = fork();
    if (child == 0) {
        _exit(!all_bytes_are(first, 0, length));
    }
    CHECK(status_of(child) == 0 && all_bytes_are(object, 'b', size));
    CHECK(madvise(first, length, MADV_KEEPONFORK) == 0);
    free(object);
}

int main(void) {
    advise(valloc(PAGE), PAGE);
    advise(aligned_alloc(PAGE, 4 * PAGE), 4 * PAGE);
    advise(malloc(100 * KIB), 100 * KIB);
    advise(malloc(3 * MIB), 3 * MIB);
    return 0;
}
