/* Notices what the sparse heap has absorbed, and reports it. Nothing is mended: the program may
 * read back what it wrote. `noticed` is as in docs/journal.md. */
#pragma once

#include "heap/sparse/cell.h"
#include "trace/depot.h"

/* Needs no lock for a cell that is opening. */
void damage_write_canaries(const struct cell *cell);

/* `call` has no frame outside free and realloc. */
void damage_check_canaries(struct cell *cell, const char *noticed, struct call call);

/* Compares a hot small object's page with the store's: around the object, and in it if it is freed.
 * The store has not changed since the page was copied from it. */
void damage_check_page(struct cell *cell, const char *noticed);

/* Notes the contents of an object that is being freed, and later looks for writes to those. */
void damage_note_freed(struct cell *cell);
void damage_check_freed(const char *noticed);
