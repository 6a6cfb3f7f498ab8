/* What a finding has from the interpreter and the test runner around it. Safe in a signal handler.
 */
#pragma once

#include "base/text.h"
#include "finding/finding.h"

enum {
    MAX_TEST_NAME = 1024
};

/* What scripted_test last found; GDB reads it. */
extern char running_test[MAX_TEST_NAME];

/* The test that the runner says is running, or NULL. The caller holds the runtime lock. */
const char *scripted_test(void);

/* Adds the members "test" and "script" to a finding's event, where it has them. */
void scripted_describe(struct text *text, const struct finding *finding);

/* Whether the interpreter has a handler for the crash that this finding stands in for. Python's
 * faulthandler is one, and prints what each thread was doing. */
bool scripted_handles_crash(const struct finding *finding);

/* Runs that handler, in a process that is about to end. */
void scripted_print_crash(const struct finding *finding);

/* Whether this thread is in that handler, which ends by raising its signal again. */
bool scripted_is_printing(void);
