/* One bug for each argument. Under --mode survive none may do harm. */
#include "cold.h"

enum {
    BYSTANDERS = 300
};

static void overrun(char *object, size_t size, size_t length) {
    memset(object + size, 'x', length);
    crowd();
    CHECK(all_bytes_are(object + size, 'x', length));
    char *moved = realloc(object, size + length);
    CHECK(all_bytes_are(moved + size, 'x', length));
}

static void misuse_live(const char *bug, char *object, size_t size) {
    if (is(bug, "byte")) {
        WRITE(object + size);
    } else if (is(bug, "word")) {
        overrun(object, size, 8);
    } else if (is(bug, "pages")) {
        overrun(object, size, 2 * PAGE);
    } else if (is(bug, "below")) {
        WRITE(object - 2);
    } else if (is(bug, "interior")) {
        free(object + 8);
    } else if (is(bug, "stack")) {
        free(opaque(&size));
    }
}

static void misuse_freed(const char *bug, char *object, size_t size) {
    if (is(bug, "twice")) {
        free(object);
    } else if (is(bug, "realloc")) {
        CHECK(all_bytes_are(realloc(object, 2 * size), 'o', size));
    } else if (is(bug, "write")) {
        WRITE(object + 5);
    } else if (is(bug, "late-write")) {
        chill(object);
        WRITE(object + 5);
        chill(object);
        CHECK(READ(object + 5) == 'w');
    }
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const char *bug = arguments[1];
    size_t size = strtoul(arguments[2], NULL, 10);
    char *bystanders[BYSTANDERS], *object = NULL;
    for (size_t i = 0; i < BYSTANDERS; i++) {
        bystanders[i] = filled(size, 'b');
        if (i == BYSTANDERS / 2) {
            object = memset(malloc(size), 'o', size); /* ALLOC */
        }
    }
    misuse_live(bug, object, size);
    if (!is(bug, "word") && !is(bug, "pages") && !is(bug, "exit")) {
        free(object); /* FREE */
    }
    misuse_freed(bug, object, size);
    for (size_t i = 0; i < BYSTANDERS; i++) {
        CHECK(all_bytes_are(bystanders[i], 'b', size));
        free(bystanders[i]);
    }
    if (is(bug, "exit")) {
        WRITE(object + size + 1);
    }
    puts("survived");
    return 0;
}
