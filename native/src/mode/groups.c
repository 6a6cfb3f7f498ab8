#include "mode/groups.h"

enum {
    /* An object is young for this many allocations: about as long as a batch can wait. */
    YOUTH = JOURNAL_QUEUE_OBJECTS / 2,
    /* A score rises while enough of a stack's objects die young. One survivor spoils a view of the
     * short-lived, and one early death a view of the others. */
    SHORT_IF_ALL_BUT_ONE_IN = 32,
    MIXED_IF_ONE_IN = 16,
    SCORE_LIMIT = 2048,
    /* The share of a stack's objects that is revoked at once halves as it makes more of them. */
    FIRST_EXACT_LOG2 = 8,
    LAST_EXACT_LOG2 = 14,
    WATCHED_PER_HALVING = 1024,
    PROVEN = (LAST_EXACT_LOG2 - FIRST_EXACT_LOG2) * WATCHED_PER_HALVING,
};

_Atomic enum alias_group group_guesses[GROUP_SLOTS];
static struct figures { _Atomic int16_t short_score, mixed_score, watched; } by_stack[GROUP_SLOTS];

/* Returns what it was. */
static int add_up_to(_Atomic int16_t *figure, int change, int limit) {
    int before = atomic_load_explicit(figure, memory_order_relaxed);
    if (before + change >= -limit && before + change <= limit)
        atomic_store_explicit(figure, before + change, memory_order_relaxed);
    return before;
}

/* Threads would take the figures of a hot stack from each other's caches, so they watch less. */
static bool is_passed_over(const struct figures *figures, struct moment birth) {
    return !__libc_single_threaded && !group_picks(birth.serial, FIRST_EXACT_LOG2) &&
           atomic_load_explicit(&figures->watched, memory_order_relaxed) == PROVEN;
}

enum alias_group group_watch_birth(struct moment birth) {
    size_t slot = birth.stack % GROUP_SLOTS;
    struct figures *figures = &by_stack[slot];
    if (is_passed_over(figures, birth))
        return atomic_load_explicit(&group_guesses[slot], memory_order_relaxed);
    bool is_short = add_up_to(&figures->short_score, 1 - SHORT_IF_ALL_BUT_ONE_IN, SCORE_LIMIT) > 0;
    bool is_mixed = add_up_to(&figures->mixed_score, -1, SCORE_LIMIT) > 0;
    enum alias_group guess = is_short ? GROUP_SHORT_LIVED : is_mixed ? GROUP_MIXED : GROUP_USUAL;
    if (group_guesses[slot] != guess)
        atomic_store_explicit(&group_guesses[slot], guess, memory_order_relaxed);
    int halvings = add_up_to(&figures->watched, 1, PROVEN) / WATCHED_PER_HALVING;
    return group_picks(birth.serial, FIRST_EXACT_LOG2 + halvings) ? GROUP_EXACT : guess;
}

void group_watch_death(struct moment birth) {
    struct figures *figures = &by_stack[birth.stack % GROUP_SLOTS];
    if (allocations_so_far() >= birth.serial + YOUTH || is_passed_over(figures, birth))
        return;
    add_up_to(&figures->short_score, SHORT_IF_ALL_BUT_ONE_IN, SCORE_LIMIT);
    add_up_to(&figures->mixed_score, MIXED_IF_ONE_IN, SCORE_LIMIT);
}
