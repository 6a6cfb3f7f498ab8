/* The default mode: every object has an alias. */
#include "mode/mode.h"
#include "mode/protected.h"

const struct mode detect_mode = {
    .allocate = protected_allocate,
    .release = protected_release,
    .resize = protected_resize,
    .size_of = mode_size_of,
};
