#pragma once

/* Registers our fork handlers, once. They must be the first: last to prepare, first to finish. */
void fork_calls_register(void);
