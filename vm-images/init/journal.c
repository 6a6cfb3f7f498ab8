#include "journal.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channel.h"
#include "fail.h"
#include "journal_layout.h"

/* launch/vm/job.py has the same path. */
#define JOURNAL_PATH "/dev/dangzero-journal"

enum {
    ANY_USER = 0666,
    PIECE = 4096,
    SYNC_MILLISECONDS = 100,
    /* Comparing is dear under emulation, so a long journal is compared less often. */
    BYTES_PER_EXTRA_MILLISECOND = 16384,
    /* The words before this one are the CLI's to write. */
    FIRST_BYTE = JOURNAL_WORD_USED * sizeof(uint64_t),
};

static const char *journal;
static char *sent;
static bool *changed; /* for each piece */
static size_t journal_size;

static void *map(int fd, size_t size) {
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

    need(memory != MAP_FAILED, JOURNAL_PATH);
    return memory;
}

void journal_create(size_t size, const char *start, size_t start_length) {
    int fd = open(JOURNAL_PATH, O_RDWR | O_CREAT | O_CLOEXEC, ANY_USER);

    need(fchmod(fd, ANY_USER) == 0 && write(fd, start, start_length) == (ssize_t)start_length &&
             ftruncate(fd, (off_t)size) == 0,
         JOURNAL_PATH);
    journal = map(fd, size);
    sent = map(-1, size);
    changed = map(-1, size / PIECE + 1);
    journal_size = size;
    close(fd);
}

static size_t used_length(void) {
    const volatile uint64_t *words = (const volatile uint64_t *)journal;
    uint64_t used = words[JOURNAL_WORD_SEATS] * JOURNAL_SEAT_BYTES + words[JOURNAL_WORD_USED];

    return JOURNAL_HEADER_BYTES + MIN(used, journal_size - JOURNAL_HEADER_BYTES);
}

/* Copies the journal as of one instant: on one CPU, nothing runs beside a real-time process. */
static size_t take_snapshot(void) {
    struct sched_param highest = {.sched_priority = sched_get_priority_max(SCHED_FIFO)};
    struct sched_param none = {0};
    int policy = sched_getscheduler(0);

    sched_setscheduler(0, SCHED_FIFO, &highest);
    size_t length = used_length();
    for (size_t at = 0; at < length; at += PIECE) {
        size_t bytes = MIN(PIECE, length - at);
        changed[at / PIECE] = memcmp(sent + at, journal + at, bytes) != 0;
        if (changed[at / PIECE])
            memcpy(sent + at, journal + at, bytes);
    }
    sched_setscheduler(0, policy, &none);
    return length;
}

int journal_sync(void) {
    if (!journal)
        return INT_MAX;

    size_t length = used_length();
    if (memcmp(sent, journal, length) != 0) {
        length = take_snapshot();
        for (size_t at = 0; at < length; at += PIECE) {
            size_t from = MAX(at, FIRST_BYTE);
            size_t to = MIN(at + PIECE, length);
            if (changed[at / PIECE])
                channel_send(MESSAGE_JOURNAL, (int64_t)from, sent + from, to - from);
        }
        channel_send(MESSAGE_SYNCED, 0, NULL, 0);
    }
    return SYNC_MILLISECONDS + (int)(length / BYTES_PER_EXTRA_MILLISECOND);
}
