/* Reads the frames of CPython 3.11 to 3.14, with or without its symbols. */
#pragma once

#include "trace/script/script.h"

extern const struct interpreter cpython;
