/* What outlasts a thread, by its number: its name, for the objects that it made and freed. A name
 * that a thread only took over from its creator is none. Safe in a signal handler. */
#pragma once

#include "base/base.h"

#include <signal.h>

enum {
    /* As the kernel's TASK_COMM_LEN. */
    THREAD_NAME_BYTES = 16
};

struct thread_entry {
    /* 0 once the thread has ended. */
    int tid;
    char inherited[THREAD_NAME_BYTES];
    /* As of the last question, or the thread's end. */
    char own[THREAD_NAME_BYTES];
    /* The alternate signal stack that the program gave it. */
    uintptr_t signal_stack, signal_stack_size;
};

/* The calling thread's name, which a thread that it creates inherits. */
void thread_table_read_name(char name[THREAD_NAME_BYTES]);

/* For the calling thread. Without `inherited`, that is taken to be the first thread's name. */
void thread_table_enter(const char *inherited);
void thread_table_leave(void);
void thread_table_note_signal_stack(const stack_t *stack);

/* NULL for a thread that has none. */
struct thread_entry *thread_table_entry(uint32_t number);

/* The name that the thread has now or had at its end, or NULL. The caller holds the runtime lock.
 */
const char *thread_table_name(uint32_t number);
