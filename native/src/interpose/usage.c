/* getrusage, from which a fuzzer learns how much memory it uses. */
#include "finding/arguments.h"
#include "os/symbols.h"
#include "process/resident.h"

#include <errno.h>
#include <sys/resource.h>

EXPORT int getrusage(__rusage_who_t who, struct rusage *usage) {
    int result = NEXT(getrusage)(who, usage);
    if (result == 0 && who == RUSAGE_SELF)
        usage->ru_maxrss = resident_peak(usage->ru_maxrss);
    else if (result < 0 && errno == EFAULT)
        arguments_check("getrusage", ".p", (long[]){who, (long)usage}, THIS_CALL(ENTRY_NONE));
    return result;
}
