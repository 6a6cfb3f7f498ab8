/* All that the runtime knows of the processor. Each folder here defines the same names, and
 * native/README.md says how to add one. Everything in it is safe in a signal handler. */
#pragma once

#if defined(__x86_64__)
#include "arch/x86_64/frames.h"
#include "arch/x86_64/instruction.h"
#include "arch/x86_64/registers.h"
#include "arch/x86_64/system.h"
#include "arch/x86_64/variadic.h"
#include "arch/x86_64/vectors.h"
#else
#error "dangzero has no port to this processor; native/README.md says what one needs"
#endif
