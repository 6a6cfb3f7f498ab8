/* Our signal cuts some system calls short, whatever SA_RESTART says. The handler notes that in
 * `self.disturbance`, and the call's wrapper carries on with it. */
#pragma once

#include <ucontext.h>

/* Called last in the handler, with every signal blocked. */
void disturbance_note(const ucontext_t *context);
