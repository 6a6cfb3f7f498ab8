#include "run/coverage.h"

#include "os/process.h"
#include "run/journal.h"
#include "run/options.h"

enum {
    SERIAL_BLOCK = 256
};

bool runtime_is_checking;
_Alignas(CACHE_LINE) _Atomic uint64_t allocation_serial;

void coverage_choose_stripe(void) {
    size_t stripe = (size_t)(process.pid + thread_number()) % JOURNAL_STRIPE_COUNT;
    self.stripe = journal_words + JOURNAL_WORD_STRIPES + stripe * JOURNAL_STRIPE_WORDS;
}

static void count(enum journal_layout word, uint64_t amount) {
    _Atomic uint64_t *stripe = self.stripe ? self.stripe : journal_words + JOURNAL_WORD_STRIPES;
    atomic_fetch_add_explicit(&stripe[word], amount, memory_order_relaxed);
}

/* The numbers that are left go back, unless another thread has taken later ones. */
static void end_block(void) {
    if (!self.block_end)
        return;
    uint64_t end = self.block_end;
    count(JOURNAL_STRIPE_PROTECTED, SERIAL_BLOCK - self.serials_left);
    atomic_compare_exchange_strong(&allocation_serial, &end, end - self.serials_left);
    self.block_end = self.serials_left = 0;
}

void coverage_flush(void) {
    end_block();
    count(JOURNAL_STRIPE_UNPROTECTED, self.uncounted);
    atomic_fetch_add_explicit(&allocation_serial, self.uncounted, memory_order_relaxed);
    self.uncounted = 0;
}

/* Threads that took their numbers one by one would fight for one line of the cache. */
static SLOW_PATH void start_block(void) {
    coverage_flush();
    self.block_end = atomic_fetch_add(&allocation_serial, SERIAL_BLOCK) + SERIAL_BLOCK;
    self.serials_left = SERIAL_BLOCK;
}

INLINE uint64_t count_in_blocks(void) {
    if (unlikely(!self.serials_left))
        start_block();
    return self.block_end - --self.serials_left;
}

uint64_t coverage_count_protected(void) {
    if (options.fast)
        return count_in_blocks();
    if (unlikely(self.uncounted))
        coverage_flush();
    count(JOURNAL_STRIPE_PROTECTED, 1);
    return atomic_fetch_add_explicit(&allocation_serial, 1, memory_order_relaxed) + 1;
}

void coverage_count_lost(void) {
    count(JOURNAL_STRIPE_PROTECTED, (uint64_t)-1);
    count(JOURNAL_STRIPE_UNPROTECTED, 1);
}

void coverage_count_reopened(uint32_t age) {
    journal_add(JOURNAL_WORD_REOPENED, 1);
    _Atomic uint64_t *least = &journal_words[JOURNAL_WORD_LEAST_REOPENED_AGE];
    for (uint64_t seen = *least; !seen || age < seen;)
        if (atomic_compare_exchange_weak(least, &seen, greater(age, 1)))
            break;
}

void coverage_count_frees(enum journal_layout word, uint64_t amount) {
    count(word, amount);
}
