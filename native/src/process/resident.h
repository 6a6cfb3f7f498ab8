/* The kernel counts a physical page once for each alias of it, so its figure for the resident set
 * can be many times the memory in use. libFuzzer ends a process whose figure passes a limit. */
#pragma once

#include "base/base.h"

/* The peak of the resident set in KiB, given the kernel's. It is corrected in a fuzzer only, as
 * that takes a file in /proc. */
long resident_peak(long reported);
