/* The pages of freed large objects, kept for the next ones: moving a page and zeroing it costs a
 * tenth of a fresh one. A page that is moved leaves its address unmapped, so a free stays exact.
 *
 * Both functions take whole pages of one mapping, and the runtime lock themselves. */
#pragma once

#include "base/base.h"

/* Unmaps the range by moving its pages into the cache. False if it is left as it was. */
bool large_cache_put(uintptr_t start, size_t size);

/* Puts zeroed pages into a range that was just mapped. False if there are none. */
bool large_cache_take(uintptr_t start, size_t size);
