#include "os/thread_table.h"

#include "base/text.h"
#include "os/check.h"
#include "os/lock.h"
#include "os/region.h"
#include "os/sys.h"
#include "os/thread.h"

#include <string.h>
#include <sys/prctl.h>

enum {
    /* A record has no room for a greater number. */
    MAX_THREADS = 1 << 17
};

static char first_name[THREAD_NAME_BYTES];

void thread_table_read_name(char name[THREAD_NAME_BYTES]) {
    if (sys(SYS_prctl, PR_GET_NAME, name) < 0)
        name[0] = '\0';
}

struct thread_entry *thread_table_entry(uint32_t number) {
    size_t count = regions[REGION_THREADS].used / sizeof(struct thread_entry);
    return number && number < count ? (struct thread_entry *)region_table(REGION_THREADS) + number
                                    : NULL;
}

void thread_table_enter(const char *inherited) {
    uint32_t number = thread_number();
    runtime_lock();
    if (!first_name[0])
        thread_table_read_name(first_name);
    if (number < MAX_THREADS &&
        region_grow(REGION_THREADS, (number + 1) * sizeof(struct thread_entry))) {
        thread_table_entry(number)->tid = (int)sys(SYS_gettid);
        memcpy(thread_table_entry(number)->inherited, inherited ? inherited : first_name,
               THREAD_NAME_BYTES);
    }
    runtime_unlock();
}

static void keep_name(struct thread_entry *entry, const char *name) {
    bool is_own = strcmp(name, entry->inherited) != 0;
    entry->own[0] = '\0';
    text_add(&TEXT_IN(entry->own), "%s", is_own ? name : "");
}

void thread_table_leave(void) {
    struct thread_entry *entry = thread_table_entry(thread_number());
    char name[THREAD_NAME_BYTES];
    if (!entry)
        return;
    thread_table_read_name(name);
    runtime_lock();
    keep_name(entry, name);
    entry->tid = 0;
    entry->signal_stack_size = 0;
    runtime_unlock();
}

void thread_table_note_signal_stack(const stack_t *stack) {
    struct thread_entry *entry = thread_table_entry(thread_number());
    if (!entry)
        return;
    entry->signal_stack = (uintptr_t)stack->ss_sp;
    entry->signal_stack_size = stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size;
}

static bool read_other_name(int tid, char *name, size_t size) {
    char path[48];
    text_add(&TEXT_IN(path), "/proc/self/task/%d/comm", (int64_t)tid);
    size_t length = sys_read_file(path, name, size);
    if (length)
        name[length - 1] = '\0'; /* a newline */
    return length != 0;
}

const char *thread_table_name(uint32_t number) {
    ASSERT_LOCKED();
    struct thread_entry *entry = thread_table_entry(number);
    char name[2 * THREAD_NAME_BYTES];
    if (!entry)
        return NULL;
    if (number == thread_number()) {
        thread_table_read_name(name);
        keep_name(entry, name);
    } else if (entry->tid && read_other_name(entry->tid, name, sizeof name)) {
        keep_name(entry, name);
    }
    return entry->own[0] ? entry->own : NULL;
}
