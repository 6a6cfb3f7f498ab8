#include "backend/backend.h"

#include "backend/mechanisms.h"
#include "run/budget.h"
#include "run/journal.h"
#include "run/options.h"

#include <string.h>

const struct backend *backend;

static bool try_backend(const struct backend *candidate) {
    if (!candidate->start())
        return false;
    backend = candidate;
    if (backend->maps_spans)
        budget_look_around(uffd_was_refused);
    if (!(journal_words[JOURNAL_WORD_MECHANISMS] & backend->mechanism))
        journal_words[JOURNAL_WORD_MECHANISMS] |= backend->mechanism;
    return true;
}

const char *backend_choose(void) {
    static const struct backend *const fastest_first[] = {&guard_backend, &uffd_backend,
                                                          &mprotect_backend};
    if (strcmp(options.backend, kml_backend.name) == 0)
        return try_backend(&kml_backend) ? NULL
                                         : "the kml backend works only in its guest; start the "
                                           "program with `dangzero run --backend kml`";

    bool any = strcmp(options.revoke, "auto") == 0;
    for (size_t i = 0; i < COUNT_OF(fastest_first); i++)
        if ((any || strcmp(options.revoke, fastest_first[i]->name) == 0) &&
            try_backend(fastest_first[i]))
            return NULL;
    return any ? "this kernel cannot map a page twice; try --backend kml"
               : "the revocation mechanism that was asked for does not work here (guard needs "
                 "Linux 6.15, uffd Linux 6.6 and leave to call userfaultfd); use --revoke auto";
}
