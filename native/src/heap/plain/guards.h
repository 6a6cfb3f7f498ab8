/* Guard pages among the plain heap's slots. The caller holds the runtime lock. */
#pragma once

#include "base/base.h"

/* Makes the page fault, and retires the unused slots that touch it. At the limit of mappings it
 * does nothing. */
void plain_guard_page(uintptr_t page);
