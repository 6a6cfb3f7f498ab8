/* Tells which pages of a store's tract the process has written. */
#pragma once

#include "heap/sparse/cell.h"

enum page_kind {
    PAGE_ABSENT,
    PAGE_STORED, /* mapped from the store */
    PAGE_OWN,
};

/* Brackets the questions. False if the kernel will not say (there is no /proc, or the process has
 * changed its user): pages are then compared with the store, which is much slower. */
bool pages_open(void);
void pages_close(void);

/* An enum page_kind for each page, valid until the next call. */
const uint8_t *pages_of_tract(size_t tract);
