#include "run/journal.h"

#include "os/check.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/process.h"
#include "os/sys.h"
#include "run/options.h"

#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* Mapped from the start, so that the first events fit even when address space has run out. */
#define FIRST_MAPPING (JOURNAL_MAX_SEATS * (size_t)JOURNAL_SEAT_BYTES + 256 * KIB)
/* Three stacks and 32 holders' stacks of the greatest depth, with their modules. */
#define MAX_EVENT (192 * KIB)

static _Atomic uint64_t private_header[JOURNAL_HEADER_BYTES / sizeof(uint64_t)];
_Atomic uint64_t *journal_words = private_header;

_Static_assert((JOURNAL_WORD_STRIPES + JOURNAL_STRIPE_COUNT * JOURNAL_STRIPE_WORDS) *
                       sizeof(uint64_t) <=
                   JOURNAL_HEADER_BYTES,
               "the stripes fit in the header");

size_t journal_seat_count;

static char *mapping;
static size_t mapped, file_size;
static char event_bytes[MAX_EVENT];
static struct text event;

void journal_init(void) {
    long file = sys(SYS_openat, AT_FDCWD, options.journal, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return;
    long size = sys(SYS_lseek, file, 0, SEEK_END);
    long address = size < JOURNAL_HEADER_BYTES
                       ? -EINVAL
                       : sys(SYS_mmap, NULL, FIRST_MAPPING, PROT_READ_WRITE, MAP_SHARED, file, 0);
    sys(SYS_close, file);
    if (address < 0)
        return;
    const uint64_t *header = (const uint64_t *)address;
    if (!header[JOURNAL_WORD_FORMAT] || header[JOURNAL_WORD_FORMAT] > JOURNAL_FORMAT) {
        memory_unmap(address, FIRST_MAPPING);
        return;
    }
    journal_seat_count = lesser(header[JOURNAL_WORD_SEATS], JOURNAL_MAX_SEATS);
    mapping = (char *)address;
    mapped = FIRST_MAPPING;
    file_size = (size_t)size;
    journal_words = (_Atomic uint64_t *)mapping;
}

bool journal_is_watched(void) {
    return journal_words[JOURNAL_WORD_WATCHED] != 0;
}

bool journal_is_mapped_at(uintptr_t address) {
    return address == (uintptr_t)mapping || address == (uintptr_t)journal_words;
}

struct text *journal_begin(const char *name) {
    static char directory[PATH_MAX];
    runtime_lock();
    if (sys(SYS_getcwd, directory, sizeof directory) < 0)
        directory[0] = '\0';
    event = TEXT_IN(event_bytes);
    text_add(&event, "{\"event\":%q,\"pid\":%d,\"time\":%d,\"program\":%q", name, process_id(),
             (int64_t)time(NULL), process.program);
    text_add(&event, ",\"command\":[%s],\"cwd\":%q", process.command, directory);
    return &event;
}

/* Other threads count in the header meanwhile, so the first mapping never moves. */
static bool map_up_to(size_t end) {
    if (end <= mapped)
        return true;
    size_t wanted = round_up(end, MIB);
    size_t moved = mapping == (char *)journal_words ? 0 : mapped;
    long address = sys(SYS_mremap, mapping, moved, wanted, MREMAP_MAYMOVE);
    if (address < 0)
        return false;
    mapping = (char *)address;
    mapped = wanted;
    return true;
}

bool journal_has_blocks(const void *start, const void *end) {
    uintptr_t first = round_down((uintptr_t)start, PAGE);
    return sys(SYS_madvise, first, (uintptr_t)end - first, MADV_POPULATE_WRITE) != -EFAULT;
}

static size_t store(void) {
    size_t start = JOURNAL_HEADER_BYTES + journal_seat_count * JOURNAL_SEAT_BYTES +
                   atomic_fetch_add(&journal_words[JOURNAL_WORD_USED], event.length + 1);
    size_t end = start + event.length + 1;
    if (end > file_size || !map_up_to(end) || !journal_has_blocks(mapping + start, mapping + end))
        return 0;
    memcpy(mapping + start, event.bytes, event.length);
    __atomic_store_n(&mapping[end - 1], '\n', __ATOMIC_RELEASE);
    return start;
}

size_t journal_commit(void) {
    ASSERT_LOCKED();
    text_add(&event, "}");
    size_t position = mapping && event.length < event.capacity ? store() : 0;
    if (!position)
        journal_add(JOURNAL_WORD_LOST, 1);
    if (!mapping)
        journal_print(event.bytes);
    runtime_unlock();
    return position;
}

void journal_patch(size_t position, const char *bytes, size_t size) {
    ASSERT_LOCKED();
    memcpy(mapping + position, bytes, size);
}

static void write_message(const char *name, const char *message) {
    text_add(journal_begin(name), ",\"message\":%q", message);
    journal_commit();
}

void journal_warn(const char *message) {
    write_message("warning", message);
}

void journal_excuse(const char *message) {
    text_add(journal_begin("warning"), ",\"excused\":true,\"message\":%q", message);
    journal_commit();
}

void journal_vouch(const char *path) {
    static char list[PATH_MAX];
    ASSERT_LOCKED();
    text_add(&TEXT_IN(list), "%s" JOURNAL_VOUCHED_SUFFIX, options.journal);
    long file = sys(SYS_openat, AT_FDCWD, list, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return;
    if (sys_may_write(file_size))
        sys(SYS_write, file, path, strlen(path) + 1);
    sys(SYS_close, file);
}

void journal_refuse(const char *message) {
    write_message("refusal", message);
}

void journal_print(const char *message) {
    static char prefix[] = "dangzero: ";
    struct iovec parts[] = {
        {prefix, sizeof prefix - 1}, {(void *)message, strlen(message)}, {"\n", 1}};
    sys(SYS_writev, STDERR_FILENO, parts, COUNT_OF(parts));
}
