/* The bitmaps, against an array of flags. */
#include "base/bits.h"
#include "unit.h"

enum {
    WORDS = 5,
    BITS = WORDS * WORD_BITS,
    ROUNDS = 3000
};

static uint64_t bits[WORDS];
static bool flags[BITS];

static void fill_at_random(void) {
    size_t from = random_below(BITS + 1),
           longest = random_below(2) ? BITS - from : lesser(BITS - from, 4);
    size_t end = from + random_below(longest + 1);
    bool value = random_below(2);
    bits_fill(bits, from, end, value);
    for (size_t i = from; i < end; i++)
        flags[i] = value;
}

TEST(filling_changes_its_range_alone) {
    for (int round = 0; round < ROUNDS; round++) {
        fill_at_random();
        size_t count = 0;
        for (size_t i = 0; i < BITS; i++) {
            EXPECT(bits_test(bits, i) == flags[i]);
            count += flags[i];
        }
        EXPECT(bits_count(bits, WORDS) == count);
    }
}

TEST(finding_gives_the_first_match_or_the_end) {
    for (int round = 0; round < ROUNDS; round++) {
        fill_at_random();
        size_t from = random_below(BITS + 1), end = from + random_below(BITS - from + 1);
        bool value = random_below(2);
        size_t expected = from;
        while (expected < end && flags[expected] != value)
            expected++;
        EXPECT(bits_find(bits, from, end, value) == expected);
    }
}

TEST(runs_are_whole_and_cover_every_set_bit) {
    for (int round = 0; round < ROUNDS; round++) {
        fill_at_random();
        size_t covered = 0;
        for (struct run run = {0}; bits_next_run(bits, BITS, &run);) {
            EXPECT(run.start == 0 || !flags[run.start - 1]);
            EXPECT(run.end == BITS || !flags[run.end]);
            for (size_t i = run.start; i < run.end; i++, covered++)
                EXPECT(flags[i]);
        }
        EXPECT(covered == bits_count(bits, WORDS));
    }
}

TEST(short_runs_start_where_enough_ones_follow) {
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t word = random_word();
        word |= random_word();
        size_t count = 1 + random_below(8);
        for (size_t at = 0; at < WORD_BITS; at++)
            EXPECT((bits_short_runs(word, count) >> at & 1) ==
                   ((word >> at & bits_ones(count)) == bits_ones(count)));
    }
}
