#include "process/resident.h"

#include "base/text.h"
#include "heap/shared.h"
#include "os/process.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "run/coverage.h"
#include "run/options.h"

#include <string.h>

static bool is_fuzzer(void) {
    /* libFuzzer has a weak reference to this, whatever the harness defines. */
    return options.abort || symbols_imports(symbols_executable(), "__sanitizer_purge_allocator");
}

static uint64_t kib_of(const char *status, const char *name) {
    const char *at = strstr(status, name);
    if (!at)
        return 0;
    at += strcspn(at, "0123456789");
    return text_parse_number(&at, 10);
}

long resident_peak(long reported) {
    static _Atomic uint64_t peak;
    char status[4 * KIB];
    if (!runtime_is_checking || !is_fuzzer() ||
        !sys_read_file("/proc/self/status", status, sizeof status))
        return reported;
    uint64_t shared = lesser(kib_of(status, "\nRssShmem:"), shared_size() / KIB);
    peak = greater(peak, kib_of(status, "\nRssAnon:") + kib_of(status, "\nRssFile:") + shared);
    return (long)lesser(peak, (uint64_t)reported);
}
