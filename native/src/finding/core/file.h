/* The parts of core.c. One core is written at a time, from its start to its end. */
#pragma once

#include "finding/finding.h"

#include <elf.h>

void core_file_begin(int descriptor);

/* Writes the table of segments and the header. Returns 0, or the first error as a negative errno.
 */
long core_file_finish(void);

/* Where the next byte goes. */
size_t core_file_position(void);
void core_file_align(size_t alignment);

/* A page that cannot be read becomes zeros. */
void core_file_append(const void *bytes, size_t size);
void core_file_patch(size_t position, const void *bytes, size_t size);
void core_file_add_segment(Elf64_Phdr segment);

/* Room for `count` words until the core is finished, or NULL. Ask before the first segment. */
uint64_t *core_file_scratch(size_t count);

/* `others` says that the other threads are stopped. */
void core_add_notes(const struct finding *finding, bool others);

/* `span_places` has a word for each span. */
void core_add_memory(const struct finding *finding, uint64_t *span_places);
