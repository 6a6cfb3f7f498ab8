#include "finding/core/core.h"

#include "finding/core/file.h"
#include "heap/shared.h"
#include "os/check.h"
#include "os/sys.h"
#include "os/world.h"
#include "run/journal.h"
#include "run/options.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

enum {
    /* A process that goes on must not fill the disk. */
    MAX_CORES_PER_PROCESS = 4,
    /* Process ids come round again, and repeat across namespaces. */
    MAX_NAMES = 1000,
};

ucontext_t core_caller;

static char path[PATH_MAX];

static bool has_had_enough(void) {
    static long counted_pid, count;
    if (counted_pid != sys(SYS_getpid))
        count = 0;
    counted_pid = sys(SYS_getpid);
    return ++count > MAX_CORES_PER_PROCESS;
}

static long create(void) {
    long file = -EEXIST;
    for (uint64_t number = 1; file == -EEXIST && number <= MAX_NAMES; number++) {
        text_add(&TEXT_IN(path), number == 1 ? "%s/core.%d" : "%s/core.%d.%u", options.core_dir,
                 (int64_t)sys(SYS_getpid), number);
        file = sys(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    return file;
}

static long fill(int file, const struct finding *finding) {
    core_file_begin(file);
    uint64_t *span_places = core_file_scratch(shared_span_count() + 1);
    if (!span_places)
        return -ENOMEM;
    bool stopped = world_stop();
    core_add_notes(finding, stopped);
    core_add_memory(finding, span_places);
    if (stopped)
        world_resume();
    return core_file_finish();
}

static void warn(long error) {
    char message[PATH_MAX + 128];
    text_add(&TEXT_IN(message), "no core file could be written in %s: %s", options.core_dir,
             strerrordesc_np((int)-error));
    journal_warn(message);
}

const char *core_write(const struct finding *finding) {
    ASSERT_LOCKED();
    ASSERT_SIGNALS_BLOCKED();
    if (has_had_enough())
        return NULL;
    long file = create(), error = file;
    if (file >= 0) {
        error = fill((int)file, finding);
        sys(SYS_close, file);
        if (!error)
            return path;
        sys(SYS_unlink, path);
    }
    warn(error);
    return NULL;
}
