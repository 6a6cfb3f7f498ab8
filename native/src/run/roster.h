/* The evidence for a clean verdict (docs/journal.md). A process takes a seat in the journal when
 * the runtime starts in it, and gives it up after its last checks. Whoever starts a program takes
 * a seat for it first. So each seat that is left at the end is something that went unchecked,
 * however that came about.
 *
 * Takes no lock, and is safe in a signal handler, after vfork and under a seccomp filter. */
#pragma once

#include "base/base.h"
#include "schema/journal_layout.h"

/* At start-up, where it takes over the seat that was kept for this program; in a forked child; and
 * after an exec that failed. */
void roster_sign_in_program(void);
void roster_sign_in_child(void);
void roster_sign_in_again(void);

void roster_sign_off(void);
bool roster_is_signed_in(void);

/* Sets one of the JOURNAL_SEAT_* flags that tell why this process may never sign off. */
void roster_explain(enum journal_layout flag);

/* A seat that is kept for a program. */
struct announcement {
    struct seat *seat;
    uint64_t word;
    bool is_made;
};

/* `replaces_caller` is for exec. `is_vetted` says that we saw the file to be one that we can check,
 * so that nothing ran unchecked if it is killed before it signs in. */
struct announcement roster_announce(const char *path, bool replaces_caller, bool is_vetted);

/* The program has started, or certainly has not. */
void roster_started(struct announcement announcement, long pid);
void roster_withdraw(struct announcement announcement);

/* What the program's own calls show: it sent a signal that kills, or saw a child die of one. */
void roster_note_signalled(long pid);
void roster_note_death(long pid, int signal);
