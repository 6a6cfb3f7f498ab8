/* Places objects against a guard: a page of their view that stays revoked. With --bounds an object
 * ends or starts its pages, so it costs a whole physical page, and it has no canary on that side
 * unless there is padding. An empty object is always placed here: its own page is its guard.
 *
 * They are freed like any other. The rules are those of alias.h. */
#pragma once

#include "heap/aliased/view.h"

/* As alias_take, alias_refill, and their end in a thread. */
uintptr_t guarded_take(size_t size, size_t alignment);
bool guarded_refill(size_t size);
void guarded_release_views(void);
void guarded_forget_views(void);

/* The memory of the spans that hold guarded objects. Needs the runtime lock. */
size_t guarded_bytes(void);

/* The page that the guard at `address` protects, or `address` itself if that is no guard. */
uintptr_t guarded_page_of(uintptr_t address);
