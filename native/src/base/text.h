/* Building and reading text without stdio, which is not safe in a signal handler. */
#pragma once

#include "base/base.h"

/* Always a C string. What does not fit is dropped, and `length` then equals `capacity`. */
struct text {
    char *bytes;
    size_t length, capacity;
};

#define TEXT_IN(array) ((struct text){(array), 0, sizeof(array) - 1})

/* Appends like printf, with these conversions only:
 *   %s a string    %q a JSON string, or null    %u, %x a uint64_t    %d an int64_t */
void text_add(struct text *text, const char *format, ...);

/* Starts the next member of a JSON array or object: a comma, unless it is the first. */
void text_separate(struct text *text);

/* Reads digits, and moves the cursor past them. */
uint64_t text_parse_number(const char **cursor, unsigned base);
