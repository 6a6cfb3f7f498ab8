/* Writes to the run's journal (docs/journal.md). Safe in a signal handler. */
#pragma once

#include "base/base.h"
#include "base/text.h"
#include "schema/journal_layout.h"

/* The header. Without a journal it is private memory, so that counting needs no test. */
extern _Atomic uint64_t *journal_words;

/* How many seats of the roster follow the header. */
extern size_t journal_seat_count;

void journal_init(void);

/* Whether these bytes of the journal can be written. On a full disk, that would raise SIGBUS. */
bool journal_has_blocks(const void *start, const void *end);

INLINE void journal_add(enum journal_layout word, uint64_t amount) {
    atomic_fetch_add_explicit(&journal_words[word], amount, memory_order_relaxed);
}

/* Whether a CLI is there to tell the user. */
bool journal_is_watched(void);

bool journal_is_mapped_at(uintptr_t address);

/* Starts an event, and takes the runtime lock. Add members, each after a comma. */
struct text *journal_begin(const char *event);

/* Stores the event and drops the lock. Returns where the event is, or 0 if it was lost. */
size_t journal_commit(void);

/* Overwrites part of a stored event. The caller holds the runtime lock. */
void journal_patch(size_t position, const char *bytes, size_t size);

/* Something went unchecked, which fails --strict. */
void journal_warn(const char *message);
/* Warns the first time that this process gets here. */
#define WARN_ONCE(message)                                                                         \
    do {                                                                                           \
        static atomic_flag warned;                                                                 \
        if (!atomic_flag_test_and_set(&warned))                                                    \
            journal_warn(message);                                                                 \
    } while (0)

/* The same for what was asked for, or is a mechanism's price: --strict passes it. */
void journal_excuse(const char *message);

/* Tells a root CLI that it may read this file for us. Only root can, as the kernel sees to. The
 * caller holds the runtime lock. */
void journal_vouch(const char *path);

void journal_refuse(const char *message);

/* Prints "dangzero: MESSAGE" on the program's stderr. */
void journal_print(const char *message);
