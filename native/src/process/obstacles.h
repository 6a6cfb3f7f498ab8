/* schema/obstacles.def, for C. */
#pragma once

#include "base/base.h"

enum obstacle_id {
#define OBSTACLE(id, what, cure) OBSTACLE_##id,
#define SANITIZER(short_name, name)
#define LOADER(id, part)
#include "schema/obstacles.def"
#undef OBSTACLE
#undef SANITIZER
#undef LOADER
};

/* Each of these gives a reason with its cure, or NULL if there is no obstacle. */
const char *obstacle_reason(enum obstacle_id id);
const char *obstacle_of_loader(const char *path);
const char *obstacle_of_library(const char *name);
/* Whether a sanitizer is loaded in this very process. */
const char *obstacle_of_loaded_sanitizer(void);
