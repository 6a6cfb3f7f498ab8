/* The default mode: every object has an alias. */
#include "object/policy.h"
#include "object/protected.h"

const struct policy detect_policy = {
    .allocate = protected_allocate,
    .release = protected_release,
    .resize = protected_resize,
    .size_of = policy_size_of,
};
