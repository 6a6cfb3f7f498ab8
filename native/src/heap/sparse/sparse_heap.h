/* Cells as heap.h sees them. */
#pragma once

#include "heap/heap.h"
#include "heap/sparse/cell.h"

/* The object of a cell that is not vacant. */
struct object cell_describe(const struct cell *cell);

/* In place of a sweep: gives back every cell that was freed by this serial number. */
void sparse_give_back_older(uint64_t serial);
