/* Correct uses of objects that have been compacted. With "aio", none may be. */
#include "cold.h"

#include <linux/aio_abi.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    SIZE = 40,
    NOBODY = 65534
};

static long raw(long number, long a, const void *b, long c) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
}

static void raw_system_calls(void) {
    int ends[2];
    char *from = filled(SIZE, 'f'), *to = filled(SIZE, 't');
    CHECK(pipe(ends) == 0);
    chill(to);
    CHECK(raw(SYS_write, ends[1], from, SIZE) == SIZE);
    CHECK(raw(SYS_read, ends[0], to, SIZE) == SIZE);
    CHECK(!is_cold(to));
    chill(to);
    CHECK(all_bytes_are(to, 'f', SIZE));
}

static void inside_libc(void) {
    char *path = strdup("/dev/zero"), *buffer = filled(256, 'b');
    chill(path);
    FILE *file = fopen(path, "r");
    CHECK(file != NULL && setvbuf(file, buffer, _IOFBF, 256) == 0);
    chill(buffer);
    CHECK(getc(file) == 0 && all_bytes_are(buffer, 0, 256));
    char *command = strdup("exit 7");
    chill(command);
    CHECK(WEXITSTATUS(system(command)) == 7);
}

struct mailbox {
    pthread_mutex_t lock;
    int ends[2];
    char letter;
};

static void *wait_in_the_kernel(void *argument) {
    struct mailbox *box = argument;
    CHECK(pthread_mutex_lock(&box->lock) == 0);
    CHECK(raw(SYS_read, box->ends[0], &box->letter, 1) == 1);
    return NULL;
}

static void waiting_thread(void) {
    struct mailbox *box = calloc(1, sizeof *box);
    CHECK(pipe(box->ends) == 0 && pthread_mutex_lock(&box->lock) == 0);
    pthread_t thread = start_thread(wait_in_the_kernel, box);
    crowd();
    pthread_mutex_unlock(&box->lock);
    crowd();
    CHECK(write(box->ends[1], "m", 1) == 1);
    join(thread);
    CHECK(box->letter == 'm');
}

static atomic_bool done;

static void *count_up(void *argument) {
    volatile long *counter = argument;
    for (long expected = 0; !done; expected++) {
        CHECK((*counter)++ == expected);
    }
    return NULL;
}

static void no_write_is_lost(void) {
    pthread_t thread = start_thread(count_up, calloc(1, sizeof(long)));
    churn(1000, SIZE);
    done = true;
    join(thread);
}

/* Each process changes the object and has it compacted, and the other must not see that. */
static void apart_after(long (*start)(long, ...)) {
    int to_child[2];
    char *first = filled(SIZE, 'o'), *second = filled(SIZE, 'o'), go = 0;
    CHECK(pipe(to_child) == 0);
    chill(second);
    pid_t child = (pid_t)start(SYS_fork);
    if (child == 0) {
        CHECK(read(to_child[0], &go, 1) == 1 && all_bytes_are(first, 'o', SIZE));
        chill(memset(second, 'c', SIZE));
        _exit(!all_bytes_are(second, 'c', SIZE));
    }
    chill(memset(first, 'p', SIZE));
    CHECK(write(to_child[1], &go, 1) == 1 && status_of(child) == 0);
    CHECK(all_bytes_are(first, 'p', SIZE) && all_bytes_are(second, 'o', SIZE));
}

static void raw_fork(void) {
    int to_child[2];
    char *object = filled(SIZE, 'o'), go = 0;
    CHECK(pipe(to_child) == 0);
    chill(object);
    pid_t child = (pid_t)raw(SYS_fork, 0, NULL, 0);
    if (child == 0) {
        raw(SYS_exit, read(to_child[0], &go, 1) != 1 || !all_bytes_are(object, 'o', SIZE), 0, 0);
    }
    chill(memset(object, 'p', SIZE));
    CHECK(write(to_child[1], &go, 1) == 1 && status_of(child) == 0);
}

/* The process may no longer read its own page map. */
static void other_user(void) {
    char *object = filled(SIZE, 'o');
    int pagemap = open("/proc/self/pagemap", O_RDONLY);
    CHECK(geteuid() != 0 || setuid(NOBODY) == 0);
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0 && open("/proc/self/pagemap", O_RDONLY) < 0);
    uint64_t entry = 0;
    for (int round = 0; round < 2; round++) {
        memset(object, round, SIZE);
        churn(2500, SIZE);
        CHECK(pread(pagemap, &entry, sizeof entry, (uintptr_t)object / PAGE * sizeof entry) > 0);
        CHECK(is_cold_entry(entry) && all_bytes_are(object, round, SIZE));
    }
}

static void protected_and_locked(void) {
    char *hidden = filled(SIZE, 'h'), *locked = filled(SIZE, 'l');
    char *page = hidden - (uintptr_t)hidden % PAGE;
    CHECK(mprotect(page, PAGE, PROT_NONE) == 0 && mlock(locked, SIZE) == 0);
    crowd();
    crowd();
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    CHECK(all_bytes_are(hidden, 'h', SIZE) && all_bytes_are(locked, 'l', SIZE));
}

static void asynchronous_io(void) {
    aio_context_t context = 0;
    CHECK(syscall(SYS_io_setup, 1, &context) == 0);
    char *object = filled(SIZE, 'o');
    crowd();
    CHECK(!is_cold(object));
}

int main(int count, char **arguments) {
    const char *use = arguments[count - 1];
    if (is(use, "aio")) {
        asynchronous_io();
        return 0;
    }
    raw_system_calls();
    inside_libc();
    apart_after((long (*)(long, ...))fork);
    apart_after(syscall);
    raw_fork();
    waiting_thread();
    no_write_is_lost();
    other_user();
    protected_and_locked();
    return 0;
}
