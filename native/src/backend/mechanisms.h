/* The backends, and what the three host mechanisms have in common. */
#pragma once

#include "backend/backend.h"

extern const struct backend guard_backend, uffd_backend, mprotect_backend;

/* A seccomp filter, as in a container, kept uffd from starting. */
extern bool uffd_was_refused;

/* Maps the span a second time, at the view. */
long host_map(struct view_memory *view);
void host_unmap(struct view_memory *view);
void host_forget(struct view_memory *view);

/* A read fault maps the 15 pages around it too, for less than MADV_POPULATE_READ costs. */
void host_grant(struct view_memory *view, size_t page, size_t count);

/* madvise, again after munlock if the program's mlock is in the way. */
long host_advise(const struct view_memory *view, size_t page, size_t count, int advice);

/* Whether `revoke` really takes a page of shared memory away. */
bool host_try(bool (*revoke)(uintptr_t page));
