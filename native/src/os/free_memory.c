#include "os/free_memory.h"

#include "base/text.h"
#include "os/sys.h"

#include <string.h>

/* The files of each version of control groups: see the kernel's admin-guide/cgroup-v2.rst and
 * cgroup-v1/memory.rst. */
static const struct controller {
    const char *line, *root, *limit, *usage, *cache;
} CONTROLLERS[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_inactive_file "},
};

/* The number that follows `label` in a file, or 0. */
static size_t number_in(const char *folder, const char *file, const char *label) {
    static char path[1024], contents[4096];
    text_add(&TEXT_IN(path), "%s/%s", folder, file);
    sys_read_file(path, contents, sizeof contents);
    const char *cursor = strstr(contents, label);
    if (!cursor)
        return 0;
    cursor += strlen(label);
    cursor += strspn(cursor, " ");
    return text_parse_number(&cursor, 10);
}

/* The least that any group above the process has left. A container sees only the last of them, as
 * its root. */
static size_t left_in_groups(const struct controller *controller) {
    static char groups[4096], folder[1024];
    sys_read_file("/proc/self/cgroup", groups, sizeof groups);
    char *path = strstr(groups, controller->line);
    if (!path)
        return SIZE_MAX;
    path += strlen(controller->line);
    path[strcspn(path, "\n")] = '\0';
    size_t least = SIZE_MAX;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        text_add(&TEXT_IN(folder), "%s%s", controller->root, path);
        size_t limit = number_in(folder, controller->limit, "");
        if (!limit || limit > 1024 * TIB)
            continue;
        limit += number_in(folder, "memory.stat", controller->cache);
        least = lesser(least, limit - lesser(limit, number_in(folder, controller->usage, "")));
    }
    return least;
}

size_t free_memory(void) {
    size_t least = number_in("/proc", "meminfo", "MemAvailable:") * KIB;
    for (size_t i = 0; i < COUNT_OF(CONTROLLERS); i++)
        least = lesser(least, left_in_groups(&CONTROLLERS[i]));
    return least;
}
