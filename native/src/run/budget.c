#include "run/budget.h"

#include "base/text.h"
#include "os/region.h"
#include "os/sys.h"
#include "run/journal.h"

#include <sys/resource.h>

enum {
    DEFAULT_MAX_MAP_COUNT = 65530,
    /* So few that the limit is not worth reading. */
    FEW_MAPPINGS = 200,
    /* Views take at most this fraction of `ulimit -v`. */
    ADDRESS_SPACE_SHARE = 8,
};

static _Atomic long mappings;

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

bool budget_allow_growth(void) {
    return mappings < FEW_MAPPINGS || mappings < max_map_count() / 8 * 5;
}

bool budget_allow_split(void) {
    return mappings < FEW_MAPPINGS || mappings < max_map_count() / 8 * 6;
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
        [LIMIT_MAPPINGS] = "some objects went unprotected, as the process came near its limit of "
                           "mappings; raise it with: sudo sysctl vm.max_map_count=16777216",
        [LIMIT_ADDRESS_SPACE] = "some objects went unprotected, as the process ran short of "
                                "address space (each alias takes a page); raise `ulimit -v`, or "
                                "`ulimit -l` if it locks its memory",
        [LIMIT_REVOCATION] = "some freed objects went unprotected, as the kernel refused to "
                             "revoke them (a seccomp filter can do that); try "
                             "--revoke mprotect",
    };
    static _Atomic bool told[LIMIT_COUNT];
    if (!told[limit] && !atomic_exchange(&told[limit], true))
        journal_warn(messages[limit]);
}
