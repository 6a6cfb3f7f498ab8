/* schema/kinds.def, for C. */
#pragma once

#include "arch/arch.h"

enum finding_kind {
#define KIND(id, ...) FINDING_##id,
#define ACCESS(...)
#include "schema/kinds.def"
};

enum access {
    ACCESS_NONE,
#define KIND(...)
#define ACCESS(id, name) ACCESS_##id,
#include "schema/kinds.def"
};

enum kind_trait {
    FATAL = 1,
    DANGLES = 2,
    RELEASES = 4,
    SUMMARY = 8
};

bool kind_has(enum finding_kind kind, enum kind_trait trait);
const char *kind_name(enum finding_kind kind);
/* NULL for ACCESS_NONE. */
const char *access_name(enum access access);

/* What the instruction that faulted was doing. */
enum access access_of_fault(const ucontext_t *context);
