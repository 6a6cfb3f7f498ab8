/* Decides from plain state what a fault was. Safe in a signal handler. */
#pragma once

#include "finding/finding.h"

/* census_find, but waits for a free that another thread is just recording. */
bool diagnose_find(uintptr_t address, struct object *object);

/* Fills in the finding, all but its moment. False if the fault is not the heap's doing. */
bool diagnose_fault(const siginfo_t *info, const ucontext_t *context, struct finding *finding);
