/* --skip: child programs that the user does not want checked. Safe after vfork. */
#pragma once

#include "base/base.h"

/* Whether a child that exec is given by this path is one of them. */
bool skip_matches(const char *path);

/* Tells the journal that it goes unchecked, as was asked. */
void skip_excuse(const char *path);

/* At start-up: both of these for this program, unless it is the first of the run. */
bool skip_this_program(void);
