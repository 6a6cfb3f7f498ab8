#include "finding/kinds.h"

static const struct {
    const char *name;
    unsigned traits;
} KINDS[] = {
#define KIND(id, name, traits, ...) {(name), (traits)},
#define ACCESS(...)
#include "schema/kinds.def"
};

static const char *const ACCESS_NAMES[] = {
    NULL,
#define KIND(...)
#define ACCESS(id, name) (name),
#include "schema/kinds.def"
};

bool kind_has(enum finding_kind kind, enum kind_trait trait) {
    return KINDS[kind].traits & trait;
}

const char *kind_name(enum finding_kind kind) {
    return KINDS[kind].name;
}

const char *access_name(enum access access) {
    return ACCESS_NAMES[access];
}

enum access access_of_fault(const ucontext_t *context) {
    return context_was_fetching(context)  ? ACCESS_EXECUTE
           : context_was_writing(context) ? ACCESS_WRITE
                                          : ACCESS_READ;
}
