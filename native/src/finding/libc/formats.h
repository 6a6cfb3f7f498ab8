/* The pointers that the formats of printf and scanf use, as in uses.h; these need a `call`. They
 * stop at a conversion that they do not know, which the program may have defined. `arguments` is a
 * va_list, and is left as it is. */
#pragma once

#include "finding/libc/libc_call.h"

bool formats_print(struct libc_call *call, uintptr_t format, size_t unit, uintptr_t arguments);

/* Before scanf, and after it has assigned `count` values. */
bool formats_scan(struct libc_call *call, uintptr_t format, uintptr_t arguments);
bool formats_scanned(struct libc_call *call, uintptr_t format, int count);

/* __sprintf_chk aborts rather than pass the size that the compiler `knows`, so its result would
 * come too late. */
bool formats_fill_fortified(struct libc_call *call, uintptr_t buffer, size_t known,
                            uintptr_t format, uintptr_t arguments);
