/* The guesses that tell a reachable object from a possibly lost one, and from a library's own.
 * None decides whether an object is lost. The caller holds the runtime lock. */
#pragma once

#include "heap/heap.h"

/* Whether `pointer` is how a program usually holds this object: by its start, or by one of the
 * inner addresses that Valgrind's manual lists under --leak-check-heuristics. */
bool is_owning_pointer(const struct object *object, uintptr_t pointer);

/* Whether libc, libstdc++ or the loader allocated the object for itself. `holder` is the address of
 * a pointer to it, or 0 if that is in another such object. */
bool is_librarys_own(const struct object *object, uintptr_t holder);
