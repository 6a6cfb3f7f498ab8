#include "os/maps.h"

#include "base/text.h"
#include "os/check.h"
#include "os/memory.h"
#include "os/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sysinfo.h>

/* "self" is the first thread, which has no mappings once it has exited. */
#define MAPS_PATH "/proc/thread-self/maps"
#define PAGEMAP_PATH "/proc/thread-self/pagemap"

enum {
    BATCH_PAGES = 4096,
    /* Reading this many pages is cheaper than asking about them. */
    FEW_PAGES = 4,
};

bool maps_skip_unwritten;

static void skip_field(const char **cursor) {
    *cursor += strcspn(*cursor, " ");
    *cursor += strspn(*cursor, " ");
}

/* start-end rwxp offset device inode name */
static struct mapping parse(const char *line) {
    struct mapping mapping = {.start = text_parse_number(&line, 16)};
    line++;
    mapping.end = text_parse_number(&line, 16);
    line++;
    mapping.readable = line[0] == 'r';
    mapping.writable = line[1] == 'w';
    mapping.executable = line[2] == 'x';
    mapping.shared = line[3] == 's';
    skip_field(&line);
    mapping.file_offset = text_parse_number(&line, 16);
    skip_field(&line);
    skip_field(&line);
    mapping.has_file = text_parse_number(&line, 10) != 0;
    skip_field(&line);
    mapping.name = line;
    return mapping;
}

bool maps_each(void (*visit)(const struct mapping *mapping, void *context), void *context) {
    ASSERT_LOCKED();
    static char buffer[32 * KIB];
    long file = sys(SYS_openat, AT_FDCWD, MAPS_PATH, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t held = 0;
    long count;
    while ((count = sys(SYS_read, file, buffer + held, sizeof buffer - held)) > 0) {
        char *line = buffer, *end = buffer + held + count;
        for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            *newline = '\0';
            struct mapping mapping = parse(line);
            visit(&mapping, context);
        }
        held = end - line;
        memmove(buffer, line, held);
    }
    sys(SYS_close, file);
    return count == 0 && held == 0;
}

static bool has_swapped_pages(void) {
    struct sysinfo info = {0};
    return sys(SYS_sysinfo, &info) < 0 || info.freeswap != info.totalswap;
}

static bool ask_pagemap(uintptr_t start, size_t pages, unsigned char *touched) {
    enum {
        PRESENT_OR_SWAPPED_SHIFT = 62,
        UNWRITTEN_SHIFT = 57
    };
    static uint64_t entries[BATCH_PAGES];
    long file = sys(SYS_openat, AT_FDCWD, PAGEMAP_PATH, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    size_t size = pages * sizeof *entries;
    long count = sys(SYS_pread64, file, entries, size, start / PAGE * sizeof *entries);
    sys(SYS_close, file);
    for (size_t i = 0; i < pages; i++) {
        /* A guard page passes for a swapped one. */
        uint64_t state = entries[i] >> PRESENT_OR_SWAPPED_SHIFT;
        if (maps_skip_unwritten && entries[i] >> UNWRITTEN_SHIFT & 1)
            state = 0;
        touched[i] = state > 1 || (state == 1 && sys_readable(start + i * PAGE));
    }
    return count == (long)size;
}

/* mincore misses swapped pages, but needs no descriptor and no permission. */
static void find_touched(uintptr_t start, size_t pages, unsigned char *touched) {
    if (pages > FEW_PAGES && maps_skip_unwritten && ask_pagemap(start, pages, touched))
        return;
    if (pages > FEW_PAGES && memory_find_resident(start, pages * PAGE, touched) &&
        !has_swapped_pages())
        return;
    if (pages > FEW_PAGES && ask_pagemap(start, pages, touched))
        return;
    for (size_t i = 0; i < pages; i++)
        touched[i] = sys_readable(start + i * PAGE);
}

void maps_each_touched(uintptr_t start, uintptr_t end,
                       void (*visit)(uintptr_t start, uintptr_t end, void *context),
                       void *context) {
    ASSERT_LOCKED();
    static unsigned char touched[BATCH_PAGES];
    for (uintptr_t base = round_down(start, PAGE); base < end; base += BATCH_PAGES * PAGE) {
        size_t pages = lesser(round_up(end - base, PAGE) / PAGE, BATCH_PAGES);
        find_touched(base, pages, touched);
        for (size_t page = 0; page < pages; page++) {
            size_t first = page;
            while (page < pages && touched[page] & 1)
                page++;
            if (page > first)
                visit(greater(base + first * PAGE, start), lesser(base + page * PAGE, end),
                      context);
        }
    }
}
