/* Each kind of place in which a program can keep its only pointer to an object. */
#pragma once

#include "hiding.h"

#include <semaphore.h>
#include <sys/syscall.h>

static char *volatile global_root;
static __thread char *volatile thread_root;
static sem_t holding;

static void *hold_on_stack(void *hidden) {
    char *volatile local = reveal((uintptr_t)hidden);
    wipe_traces();
    sem_post(&holding);
    while (pause() < 0) {
    }
    return local;
}

static void *hold_in_storage(void *hidden) {
    thread_root = reveal((uintptr_t)hidden);
    return hold_on_stack((void *)hide(NULL));
}

#define HOLD_IN_REGISTER(name, take)                                                               \
    static void *name(void *hidden) {                                                              \
        __asm__ volatile("not %0\n" take "\n"                                                      \
                         "xor %0, %0\n"                                                            \
                         "call sem_post@PLT\n"                                                     \
                         "1: mov %2, %%eax\n"                                                      \
                         "syscall\n"                                                               \
                         "jmp 1b"                                                                  \
                         : "+a"(hidden)                                                            \
                         : "D"(&holding), "i"(SYS_pause));                                         \
        return NULL;                                                                               \
    }

HOLD_IN_REGISTER(hold_in_register, "mov %0, %%r13")
HOLD_IN_REGISTER(hold_in_vector, "movq %0, %%xmm13")

static inline void hold_in_thread(void *(*hold)(void *), uintptr_t hidden) {
    sem_init(&holding, 0, 0);
    CHECK(sem_post(&holding) == 0 && sem_wait(&holding) == 0); /* binds sem_post beforehand */
    start_thread(hold, (void *)hidden);
    CHECK(sem_wait(&holding) == 0);
}

static inline char **map_page(int flags) {
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

/* Stores the hidden pointer, revealed, in the place named; `local` is on the caller's stack. */
static NOINLINE void keep_in(const char *place, uintptr_t hidden, char *volatile *local) {
    static char **volatile containers[2];
    if (is(place, "global")) {
        global_root = reveal(hidden);
    } else if (is(place, "stack")) {
        *local = reveal(hidden);
    } else if (is(place, "tls")) {
        thread_root = reveal(hidden);
    } else if (is(place, "thread-stack")) {
        hold_in_thread(hold_on_stack, hidden);
    } else if (is(place, "thread-tls")) {
        hold_in_thread(hold_in_storage, hidden);
    } else if (is(place, "register")) {
        hold_in_thread(hold_in_register, hidden);
    } else if (is(place, "vector-register")) {
        hold_in_thread(hold_in_vector, hidden);
    } else if (is(place, "object") || is(place, "large-object")) {
        bool large = is(place, "large-object");
        containers[large] = calloc(1, large ? MIB : 64); /* CONTAINER */
        containers[large][2] = reveal(hidden);
    } else if (is(place, "brk")) {
        ((char **)sbrk(PAGE))[2] = reveal(hidden);
    } else if (strstr(place, "mmap")) {
        char **page = map_page(is(place, "shared-mmap") ? MAP_SHARED : MAP_PRIVATE);
        page[2] = reveal(hidden);
        CHECK(!is(place, "read-only-mmap") || mprotect(page, PAGE, PROT_READ) == 0);
    } else {
        CHECK(is(place, "nowhere"));
    }
}
