/* One fork, with the checks that every fork must pass. */
#pragma once

#include "../testing.h"

#include <sys/uio.h>

/* Asks the kernel, so there is no fault and no finding. */
static inline bool is_readable(const char *address) {
    char byte = 0;
    struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == 1;
}

static inline void check_fork(void) {
    volatile char local = 'p';
    char *object = filled(100, 'p');
    pid_t child = fork();
    if (child == 0) {
        CHECK(local == 'p' && all_bytes_are(object, 'p', 100));
        local = 'c';
        free(opaque(memset(object, 'c', 100)));
        churn(10, 100);
        _exit(0);
    }
    CHECK(status_of(child) == 0);
    CHECK(local == 'p' && all_bytes_are(object, 'p', 100));
    free(object);
}
