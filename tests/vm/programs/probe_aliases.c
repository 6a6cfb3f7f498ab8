/* What the kernel does with aliases, which have no mapping of their own. */
#include "probe.h"

#include <linux/futex.h>

#define TABLE_REACH (512 * PAGE)

static long kml(int option, uintptr_t address) {
    return syscall(SYS_arch_prctl, option, address);
}

static long page_table_kib(void) {
    char text[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY);

    if (read(fd, text, sizeof text - 1) < 0)
        die("/proc/self/status");
    close(fd);
    return strtol(strstr(text, "VmPTE:") + strlen("VmPTE:"), NULL, 10);
}

static void test_free_table(void) {
    uintptr_t first = ALIAS_END - 2 * TABLE_REACH;
    uintptr_t second = first + TABLE_REACH;
    volatile char *object = new_pages(1);

    *object = 'x';
    page_table_kib();
    long before = page_table_kib();
    *(pte_t *)kml(ARCH_KML_ALIAS_TABLE, first) = *pte_of(object);
    *(pte_t *)kml(ARCH_KML_ALIAS_TABLE, second) = *pte_of(object);
    check(page_table_kib() == before + 16 && *(volatile char *)first == 'x',
          "two tables cost four pages with the levels above them");
    check(kml(ARCH_KML_FREE_TABLE, first + 5 * PAGE) == 0 && faults((char *)first, false) &&
              !faults((char *)second, false) && page_table_kib() == before + 12,
          "freeing a table flushes its aliases and spares its neighbour");
    check(kml(ARCH_KML_FREE_TABLE, second) == 0 && faults((char *)second, false) &&
              page_table_kib() == before,
          "the levels above go with the last table");
    check(kml(ARCH_KML_FREE_TABLE, second) == 0, "freeing no table succeeds");
    check(kml(ARCH_KML_FREE_TABLE, (uintptr_t)object) == -1 && errno == EINVAL && *object == 'x',
          "a table outside the alias range is refused");
}

static void *wait_shared(void *word) {
    long woken = syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL, NULL, 0);

    return woken == 0 ? word : NULL;
}

static void test_shared_futex(void) {
    int *word = alias_create(new_pages(1));
    pthread_t waiter;
    void *result = NULL;

    pthread_create(&waiter, NULL, wait_shared, word);
    long woken = 0;
    while ((woken = syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0)) == 0)
        sched_yield();
    check(woken == 1 && !pthread_join(waiter, &result) && result,
          "a shared futex wakes its waiter");
}

static void *lock_and_leave(void *mutex) {
    pthread_mutex_lock(mutex);
    return NULL;
}

static void *lock_and_unlock(void *mutex) {
    return !pthread_mutex_lock(mutex) && !pthread_mutex_unlock(mutex) ? mutex : NULL;
}

static void test_mutexes(void) {
    pthread_mutex_t *robust = alias_create(new_pages(1));
    pthread_mutex_t *inheriting = alias_create(new_pages(1));
    pthread_mutexattr_t kind;
    pthread_t thread;
    void *result = NULL;

    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(robust, &kind);
    pthread_create(&thread, NULL, lock_and_leave, robust);
    pthread_join(thread, NULL);
    check(pthread_mutex_lock(robust) == EOWNERDEAD, "a robust mutex tells of its owner's death");

    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(inheriting, &kind);
    pthread_mutex_lock(inheriting);
    pthread_create(&thread, NULL, lock_and_unlock, inheriting);
    while (!(*(volatile unsigned *)inheriting & FUTEX_WAITERS))
        sched_yield();
    check(!pthread_mutex_unlock(inheriting) && !pthread_join(thread, &result) && result,
          "a contended priority-inheriting mutex changes hands");
}

/* The working directory is a share, so the host reads and writes the pinned page itself. */
static void test_direct_io(void) {
    char *from = alias_create(new_pages(1));
    char *to = alias_create(new_pages(1));
    int fd = open("direct", O_RDWR | O_CREAT | O_DIRECT, 0600);

    memset(from, 'd', PAGE);
    check(pwrite(fd, from, PAGE, 0) == PAGE && pread(fd, to, PAGE, 0) == PAGE &&
              !memcmp(from, to, PAGE),
          "O_DIRECT writes from an alias and reads into one");
    alias_revoke(to);
    check(pread(fd, to, PAGE, 0) < 0 && errno == EFAULT, "O_DIRECT refuses a revoked alias");
    close(fd);
}

static void test_mprotect(void) {
    char *alias = alias_create(new_pages(1));

    *alias = (char)0xc3; /* ret */
    check(!mprotect(alias, PAGE, PROT_READ | PROT_EXEC) && !faults(alias, false) &&
              faults(alias, true) && fault_code == SEGV_ACCERR,
          "mprotect makes an alias read-only");
    ((void (*)(void))alias)();
    check(!mprotect(alias, PAGE, PROT_NONE) && faults(alias, false), "PROT_NONE hides it");

    pid_t child = spawn();
    if (!child) {
        bool ok = faults(alias, false) && !mprotect(alias, PAGE, PROT_READ | PROT_WRITE) &&
                  *alias == (char)0xc3;
        *alias = 'c';
        _exit(!ok);
    }
    check(succeeds(child) && !mprotect(alias, PAGE, PROT_READ | PROT_WRITE) && *alias == (char)0xc3,
          "a hidden alias comes back with its contents, apart in parent and child");
    alias_revoke(alias);
    check(mprotect(alias, PAGE, PROT_READ) < 0 && errno == ENOMEM && faults(alias, false) &&
              fault_code == SEGV_MAPERR,
          "mprotect does not bring a revoked alias back");
}

static void test_advice(void) {
    char *object = new_pages(1);
    char *alias = alias_create(object);
    unsigned char resident = 0;

    *alias = 'a';
    check(!mlock(alias + 8, 16) && !munlock(alias + 8, 16) && !msync(alias, PAGE, MS_ASYNC) &&
              !mincore(alias, PAGE, &resident) && resident == 1 &&
              !madvise(alias, PAGE, MADV_WILLNEED) && *alias == 'a',
          "mlock, msync, mincore and madvise accept an alias");
    bool zeroed = !madvise(alias, PAGE, MADV_DONTNEED) && *alias == 0;
    *(volatile char *)alias = 'b';
    check(zeroed && *(volatile char *)object == 'b', "MADV_DONTNEED zeroes it, and it stays one");
    alias_revoke(alias);
    check(mlock(alias, 1) < 0 && mincore(alias, PAGE, &resident) < 0 &&
              madvise(alias, PAGE, MADV_DONTNEED) < 0 && *object == 'b',
          "they refuse a revoked one");
}

static void test_fork_copies_only_canonical_pages(void) {
    char *ordinary = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    *(volatile char *)ordinary = 1;
    uint64_t frame = *pte_of(ordinary) & PTE_FRAME;
    pid_t child = spawn();
    if (!child)
        _exit((*pte_of(ordinary) & PTE_FRAME) != frame);
    check(succeeds(child), "fork leaves other memory to copy-on-write");
}

static void test_fork_without_memory(void) {
    struct sysinfo memory;

    sysinfo(&memory);
    size_t size = memory.totalram / PAGE * 6 / 10 * PAGE;
    char *heap = new_pages(size / PAGE);
    madvise(heap, size, MADV_POPULATE_WRITE);
    char *alias = alias_create(heap);
    *alias = 'k';

    pid_t child = fork();
    if (!child)
        _exit(0);
    check(child < 0 && errno == ENOMEM && *alias == 'k', "a fork that cannot fit gives ENOMEM");
    munmap(heap + PAGE, size - PAGE);
    child = spawn();
    if (!child)
        _exit(*alias != 'k');
    check(succeeds(child), "and succeeds once there is room");
}

int main(void) {
    enter_ring0();
    test_free_table();
    test_shared_futex();
    test_mutexes();
    test_direct_io();
    test_mprotect();
    test_advice();
    test_fork_copies_only_canonical_pages();
    test_fork_without_memory();
    return conclude();
}
