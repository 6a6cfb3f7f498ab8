#include "run/budget.h"

#include "base/text.h"
#include "os/region.h"
#include "os/sys.h"
#include "run/journal.h"

#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

#define UNPROTECTED "some objects went unprotected"
#define REOPENED "the oldest freed objects were opened again"
#define NEAR_LIMIT ", as the process came near its limit of mappings; "
#define SETTING "sudo sysctl vm.max_map_count=16777216"
#define HERE "raise it with: " SETTING
#define ON_THE_HOST "raise it on the container's host: " SETTING
#define ALLOW_UFFD "allow userfaultfd (docker run --security-opt seccomp=unconfined), or "

enum {
    DEFAULT_MAX_MAP_COUNT = 65530,
    FIRST_KERNEL_WITH_POISON = 6006,
    /* So few that the limit is not worth reading. */
    FEW_MAPPINGS = 200,
    /* Two for each of the newest frees, and room to work in between two reopenings. */
    RESERVED_BORDERS = 2 * BUDGET_NEWEST_FREES + 4000,
    /* Views take at most this fraction of `ulimit -v`. */
    ADDRESS_SPACE_SHARE = 8,
};

/* Ours in all, the borders among them, and the rest as last counted. */
static _Atomic long mappings, borders, programs_own;
static bool reserves_borders, is_contained, uffd_would_work;

static long max_map_count(void) {
    static long limit;
    if (!limit) {
        char digits[32];
        const char *cursor = digits;
        sys_read_file("/proc/sys/vm/max_map_count", digits, sizeof digits);
        long read = (long)text_parse_number(&cursor, 10);
        limit = read ? read : DEFAULT_MAX_MAP_COUNT;
    }
    return limit;
}

void budget_add_mappings(long count) {
    atomic_fetch_add_explicit(&mappings, count, memory_order_relaxed);
}

void budget_add_borders(long count) {
    atomic_fetch_add_explicit(&borders, count, memory_order_relaxed);
    budget_add_mappings(count);
}

void budget_reserve_borders(void) {
    reserves_borders = true;
}

void budget_note_total(long count) {
    programs_own = count > mappings ? count - mappings : 0;
}

void budget_note_limit_reached(void) {
    budget_note_total(max_map_count());
}

/* Three quarters of what the program leaves. */
static long ceiling(void) {
    return mappings < FEW_MAPPINGS && programs_own < FEW_MAPPINGS
               ? DEFAULT_MAX_MAP_COUNT
               : (max_map_count() - programs_own) / 4 * 3;
}

/* For all but the borders. */
static long growth_limit(void) {
    long all = ceiling();
    return all - (reserves_borders ? (long)lesser(RESERVED_BORDERS, all / 2) : all / 6);
}

bool budget_allow_growth(void) {
    return mappings - borders < growth_limit() && budget_allow_split();
}

bool budget_growth_is_scarce(void) {
    return reserves_borders && mappings - borders >= growth_limit() / 16 * 15;
}

bool budget_allow_split(void) {
    return mappings < ceiling();
}

long budget_for_borders(void) {
    long others = mappings - borders, room = ceiling() * 127 / 128 - others;
    /* Making room walks all views, which is not worth it for a few frees. */
    return room < others / 64 ? 0 : room;
}

long budget_left(void) {
    return budget_for_borders() - borders;
}

bool budget_has_borders(void) {
    return borders > 0;
}

static size_t room_for_views(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return limit.rlim_cur / ADDRESS_SPACE_SHARE;
}

bool budget_allow_views(size_t bytes) {
    return bytes <= room_for_views();
}

size_t budget_percent_used(size_t view_bytes) {
    return greater(mappings > 0 ? mappings * 100 / max_map_count() : 0,
                   view_bytes ? view_bytes * 100 / (room_for_views() + 1) : 0);
}

enum limit budget_limit_behind_failure(void) {
    bool has_address_space = budget_allow_views(TIB) && !region_unlock_new;
    return has_address_space ? LIMIT_MAPPINGS : LIMIT_ADDRESS_SPACE;
}

void budget_warn(enum limit limit) {
    static const char *const messages[LIMIT_COUNT] = {
        [LIMIT_ADDRESS_SPACE] = "some objects went unprotected, as the process ran short of "
                                "address space (each alias takes a page); raise `ulimit -v`, or "
                                "`ulimit -l` if it locks its memory",
        [LIMIT_SANDBOX] = UNPROTECTED ", as the program's seccomp filter refuses arch_prctl; "
                                      "allow that call, or use --backend host",
        [LIMIT_REVOCATION] = "some freed objects went unprotected, as the kernel refused to "
                             "revoke them (a seccomp filter can do that); try "
                             "--revoke mprotect",
    };
    static _Atomic bool told[LIMIT_COUNT];
    if (told[limit] || atomic_exchange(&told[limit], true))
        return;
    if (limit != LIMIT_MAPPINGS)
        journal_warn(messages[limit]);
    else if (is_contained)
        journal_warn(UNPROTECTED NEAR_LIMIT ON_THE_HOST);
    else
        journal_warn(UNPROTECTED NEAR_LIMIT HERE);
}

void budget_warn_of_reopening(void) {
    static atomic_flag told;
    if (!atomic_flag_test_and_set(&told))
        journal_excuse(uffd_would_work ? REOPENED NEAR_LIMIT ALLOW_UFFD ON_THE_HOST
                       : is_contained  ? REOPENED NEAR_LIMIT ON_THE_HOST
                                       : REOPENED NEAR_LIMIT HERE);
}

void budget_look_around(bool uffd_was_refused) {
    struct statfs settings = {0};
    struct utsname system = {0};
    sys(SYS_statfs, "/proc/sys", &settings);
    is_contained = uffd_was_refused || settings.f_flags & ST_RDONLY;
    if (!uffd_was_refused || sys(SYS_uname, &system) < 0)
        return;
    const char *cursor = system.release;
    uint64_t major = text_parse_number(&cursor, 10);
    cursor++;
    uffd_would_work = major * 1000 + text_parse_number(&cursor, 10) >= FIRST_KERNEL_WITH_POISON;
}
