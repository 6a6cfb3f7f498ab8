/* The environment for a child program: the one that the parent gives, with what loads the runtime
 * put back. Allocates nothing, so it is safe after vfork. */
#pragma once

#include "base/base.h"

/* Whether the array and the start of each entry are there. The rest need that. */
bool child_environment_is_readable(char *const *given);

/* How many words of scratch memory child_environment needs. */
size_t child_environment_words(char *const *given);

/* Returns `given` itself if that will do. Without `preload`, the runtime is taken out instead. */
char *const *child_environment(char *const *given, bool preload, char **scratch);

/* Whether the program starts a run of its own with it. */
bool child_environment_has_own_run(char *const *given);

/* For the calls that take no environment: if the program has removed our variables, `environ` is
 * a copy with them, until the last borrower gives it back. */
struct lent_environment *child_environment_lend(bool preload);
void child_environment_take_back(struct lent_environment *lent);
