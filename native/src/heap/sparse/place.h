/* Gives objects their cells, at random, and takes cells back. */
#pragma once

#include "heap/sparse/cell.h"

/* Cells of stores that are not vacant. */
extern size_t place_small_count;

void place_init(void);

/* A vacant cell, with its size and offset set and its pages mapped. NULL at a limit. */
struct cell *place_take(size_t size, size_t alignment);

/* Whether the object can have `size` bytes where it is; maps what that needs. */
bool place_stretch(struct cell *cell, size_t size);

/* Forgets a freed object. */
void place_give_back(struct cell *cell);

/* The program uses mprotect or madvise on [start, start + size). Takes the lock itself. */
void place_note_tampering(uintptr_t start, size_t size);
