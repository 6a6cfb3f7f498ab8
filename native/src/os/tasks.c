#include "os/tasks.h"

#include "base/text.h"
#include "os/check.h"
#include "os/process.h"
#include "os/sys.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

enum {
    /* PF_IO_WORKER and PF_USER_WORKER */
    KERNEL_WORKER_FLAGS = 0x10 | 0x4000,
    FIELDS_FROM_STATE_TO_FLAGS = 6,
};

struct task_status {
    char state; /* 0 if unknown */
    uint64_t flags;
};

bool tasks_each(bool (*visit)(int tid)) {
    ASSERT_LOCKED();
    static _Alignas(struct dirent64) char buffer[8 * KIB];
    long directory = sys(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
    if (directory < 0)
        return false;
    /* The /proc of another pid namespace lists other numbers. */
    bool saw_caller = false, going = true;
    long caller = sys(SYS_gettid), size = 0;
    while (going && (size = sys(SYS_getdents64, directory, buffer, sizeof buffer)) > 0) {
        for (long at = 0; going && at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + at);
            const char *name = entry->d_name;
            int tid = (int)text_parse_number(&name, 10);
            saw_caller |= tid == caller;
            going = !tid || visit(tid);
            at += entry->d_reclen;
        }
    }
    sys(SYS_close, directory);
    return going && size == 0 && saw_caller;
}

static struct task_status status_of(int tid) {
    char path[48], line[192];
    text_add(&TEXT_IN(path), "/proc/self/task/%d/stat", (int64_t)tid);
    sys_read_file(path, line, sizeof line);
    const char *field = strrchr(line, ')');
    if (!field || !field[1])
        return (struct task_status){0};
    field += 2;
    struct task_status status = {.state = *field};
    for (int i = 0; i < FIELDS_FROM_STATE_TO_FLAGS && strchr(field, ' '); i++)
        field = strchr(field, ' ') + 1;
    status.flags = text_parse_number(&field, 10);
    return status;
}

bool tasks_runs_program(int tid) {
    struct task_status status = status_of(tid);
    return sys(SYS_tgkill, process.pid, tid, 0) == 0 && status.state != 'Z' &&
           !(status.flags & KERNEL_WORKER_FLAGS);
}

bool tasks_is_asleep(int tid) {
    return status_of(tid).state == 'S';
}
