/* Stale reads, writes and frees must never reach the objects that came after. */
#include "../testing.h"

static void abuse(size_t size, bool forgotten) {
    static char *owners[200];
    char *stale = filled(size, 'o');
    free(opaque(stale));
    if (forgotten) {
        churn(3000, 30000); /* more than any quarantine should hold */
    }
    for (size_t i = 0; i < COUNT(owners); i++) {
        owners[i] = filled(size, 'n');
    }

    char seen = READ(stale + size - 1);
    CHECK(forgotten ? seen != 'n' : seen == 'o');
    WRITE(stale);
    WRITE(stale + size - 1);
    free(opaque(stale));
    for (size_t i = 0; i < COUNT(owners); i++) {
        free(filled(size, 'x'));
    }
    for (size_t i = 0; i < COUNT(owners); i++) {
        CHECK(all_bytes_are(owners[i], 'n', size));
        free(owners[i]);
    }
}

int main(void) {
    abuse(24, false);
    abuse(5000, false);
    abuse(200000, false);
    abuse(24, true);
    puts("reached the end");
    return 0;
}
