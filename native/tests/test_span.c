/* Placing objects in a span, against a map of who has each granule. */
#include "heap/aliased/span.h"
#include "unit.h"

enum {
    OBJECTS = 3000,
    ROUNDS = 30000
};

/* `first` is the object's granule, after its front canary. */
static struct placed { size_t first, count; } placed[OBJECTS];
static bool taken[SPAN_GRANULES];

static void make_span(void) {
    EXPECT(region_grow(REGION_SPAN_INFO, sizeof(struct span)));
    EXPECT(region_grow(REGION_SPAN_BITS, SPAN_GRANULES / 8));
}

static void note(struct placed object, bool is_taken) {
    for (size_t i = object.first - 1; i < object.first - 1 + object.count; i++) {
        EXPECT(i < SPAN_GRANULES && taken[i] != is_taken);
        taken[i] = is_taken;
    }
}

static size_t take(size_t size, size_t page, size_t alignment) {
    size_t count = granules_for(size);
    if (tier_of(size) == TIER_TINY && alignment == 1 && random_below(2))
        return span_take_tiny(0, page, count);
    size_t first = span_find(0, page, count, alignment);
    EXPECT(!first || span_claim(0, first - 1, count));
    return first;
}

static void churn(size_t size_limit, size_t objects, size_t pages) {
    make_span();
    size_t successes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct placed *object = &placed[random_below(objects)];
        if (object->first) {
            span_release(0, object->first - 1, object->count);
            note(*object, false);
        }
        size_t size = random_below(size_limit), page = random_below(pages);
        size_t alignment = random_below(4) ? 1 : (size_t)1 << random_below(8);
        *object = (struct placed){take(size, page, alignment), granules_for(size)};
        if (!object->first)
            continue;
        successes++;
        note(*object, true);
        EXPECT(object->first / PAGE_GRANULES == page && object->first % alignment == 0);
        EXPECT(object->first % PAGE_GRANULES != 0);
        EXPECT(tier_of(size) >= TIER_MEDIUM ||
               (object->first + object->count - 2) / PAGE_GRANULES == page);
    }
    EXPECT(successes > ROUNDS / 50);
    for (size_t i = 0; i < SPAN_GRANULES; i++)
        EXPECT(bits_test(span_bits(0), i) == taken[i]);
}

TEST(tiny_objects_never_overlap) {
    churn(TINY_LIMIT, OBJECTS, 40);
}

TEST(small_objects_stay_within_their_page) {
    churn(KIB, OBJECTS, VIEW_PAGES);
}

TEST(long_objects_stay_within_the_span) {
    churn(SPAN_OBJECT_LIMIT, 20, VIEW_PAGES);
}

TEST(a_claim_that_loses_a_race_leaves_nothing_behind) {
    make_span();
    EXPECT(span_claim(0, 200, 1));
    EXPECT(!span_claim(0, 10, 300));
    EXPECT(bits_count(span_bits(0), SPAN_GRANULES / WORD_BITS) == 1);
}
