/* The judgement of a fault, on made-up evidence. A live object has the page before a dead one's. */
#include "finding/diagnose.h"
#include "unit.h"

#define DEAD_PAGE (ALIASES_BASE + 8 * PAGE)

static const struct object LIVE = {.address = DEAD_PAGE - 64, .size = 40};
static const struct object FAR_LIVE = {.address = DEAD_PAGE - 5 * PAGE + 16, .size = 40};
static const struct object DEAD = {.address = DEAD_PAGE + 1024, .size = 40, .freed = true};

static struct finding finding;

#define READ_OF(place, ...)                                                                        \
    (&(struct evidence){.address = (place), .access = ACCESS_READ, __VA_ARGS__})

static bool blames(const struct evidence *evidence, enum finding_kind kind, struct object object) {
    finding = (struct finding){0};
    return diagnose(evidence, &finding) && finding.kind == kind &&
           finding.object.address == object.address;
}

TEST(a_read_of_freed_bytes_is_a_use_after_free) {
    EXPECT(blames(READ_OF(DEAD.address + 8, .dead = DEAD), FINDING_USE_AFTER_FREE, DEAD));
    EXPECT(finding.access == ACCESS_READ && finding.address == DEAD.address + 8);
    EXPECT(!finding.overrun_of.address);
}

TEST(a_pointer_to_the_freed_start_leaves_no_other_reading) {
    EXPECT(blames(READ_OF(DEAD.address, .dead = DEAD, .pointer = DEAD.address, .has_start = true,
                          .before = LIVE, .base = LIVE),
                  FINDING_USE_AFTER_FREE, DEAD));
    EXPECT(!finding.overrun_of.address);
}

TEST(registers_for_both_objects_give_both_readings) {
    EXPECT(
        blames(READ_OF(DEAD.address + 8, .dead = DEAD, .pointer = DEAD.address + 8, .base = LIVE),
               FINDING_USE_AFTER_FREE, DEAD));
    EXPECT(finding.overrun_of.address == LIVE.address);
}

TEST(an_index_from_a_live_object_onto_freed_bytes_is_an_overflow) {
    EXPECT(
        blames(READ_OF(DEAD.address + 8, .dead = DEAD, .base = LIVE), FINDING_HEAP_OVERFLOW, LIVE));
}

TEST(a_write_that_ran_through_a_canary_is_an_overflow_wherever_it_lands) {
    struct evidence *evidence = READ_OF(DEAD.address, .dead = DEAD, .pointer = DEAD.address,
                                        .has_start = true, .before = LIVE, .canary_is_gone = true);
    EXPECT(blames(evidence, FINDING_USE_AFTER_FREE, DEAD));
    evidence->access = ACCESS_WRITE;
    EXPECT(blames(evidence, FINDING_HEAP_OVERFLOW, LIVE));
}

TEST(walking_onto_the_next_page_blames_the_object_before_it) {
    EXPECT(blames(READ_OF(DEAD_PAGE, .dead = DEAD, .before = LIVE, .base = FAR_LIVE),
                  FINDING_HEAP_OVERFLOW, LIVE));
}

TEST(falling_just_short_of_a_live_object_is_its_underrun) {
    struct object next = {.address = DEAD_PAGE + PAGE + 16, .size = 40};
    EXPECT(blames(READ_OF(next.address - 32, .dead = DEAD, .before = LIVE, .after = next),
                  FINDING_HEAP_OVERFLOW, next));
}

TEST(landing_deep_in_a_page_blames_the_object_that_a_register_names) {
    EXPECT(blames(READ_OF(DEAD_PAGE + 3000, .before = LIVE, .base = FAR_LIVE),
                  FINDING_HEAP_OVERFLOW, FAR_LIVE));
}

TEST(an_aligned_load_by_libc_is_reported_at_the_byte_that_was_asked_for) {
    EXPECT(blames(READ_OF(DEAD.address - 32, .dead = DEAD, .pointer = DEAD.address + 3),
                  FINDING_USE_AFTER_FREE, DEAD));
    EXPECT(finding.address == DEAD.address + 3);
}

TEST(far_from_freed_bytes_only_a_pointer_to_their_start_blames_them) {
    EXPECT(!diagnose(READ_OF(DEAD.address + 2000, .dead = DEAD), &finding));
    EXPECT(blames(
        READ_OF(DEAD.address + 2000, .dead = DEAD, .pointer = DEAD.address, .has_start = true),
        FINDING_USE_AFTER_FREE, DEAD));
}

TEST(an_update_in_place_counts_as_a_read) {
    struct evidence *evidence = READ_OF(DEAD.address, .dead = DEAD, .reads_first = true);
    evidence->access = ACCESS_WRITE;
    EXPECT(blames(evidence, FINDING_USE_AFTER_FREE, DEAD) && finding.access == ACCESS_READ);
}

TEST(a_jump_is_a_use_after_free_or_nothing) {
    struct evidence evidence = {.address = DEAD.address, .access = ACCESS_EXECUTE, .before = LIVE};
    EXPECT(!diagnose(&evidence, &finding));
    evidence.dead = DEAD;
    EXPECT(blames(&evidence, FINDING_USE_AFTER_FREE, DEAD) && finding.access == ACCESS_EXECUTE);
}

TEST(only_an_object_in_the_evidence_is_ever_blamed) {
    const struct object none = {0};
    for (int round = 0; round < 20000; round++) {
        struct evidence evidence = {.address = DEAD_PAGE + random_below(PAGE),
                                    .access = ACCESS_READ + random_below(3)};
        evidence.dead = random_below(2) ? DEAD : none;
        evidence.before = random_below(2) ? LIVE : none;
        evidence.base = random_below(2) ? FAR_LIVE : none;
        evidence.canary_is_gone = evidence.before.address && random_below(2);
        if (evidence.dead.address && random_below(2))
            evidence.pointer = DEAD.address + random_below(2) * 8;
        evidence.has_start = evidence.pointer == DEAD.address;

        finding = (struct finding){0};
        if (!diagnose(&evidence, &finding))
            continue;
        uintptr_t blamed = finding.object.address;
        EXPECT(blamed && finding.object.freed == (finding.kind == FINDING_USE_AFTER_FREE));
        EXPECT(blamed == evidence.dead.address || blamed == evidence.before.address ||
               blamed == evidence.base.address);
    }
}
