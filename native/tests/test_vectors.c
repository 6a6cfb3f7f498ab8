/* The processor's vector code, against plain loops. A port must pass these as they are. */
#include "arch/arch.h"
#include "unit.h"

#include <string.h>

enum {
    ROUNDS = 2000
};

TEST(granules_differ_in_the_bytes_that_were_changed) {
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t a[GRANULE], b[GRANULE];
        unsigned changed = random_below(1 << GRANULE);
        for (size_t i = 0; i < GRANULE; i++) {
            a[i] = random_word();
            b[i] = a[i] ^ (changed >> i & 1) << random_below(8);
        }
        EXPECT(granule_differences(granule_load_unaligned(a), granule_load_unaligned(b)) ==
               changed);
    }
}

TEST(shorts_match_within_their_bounds) {
    for (int round = 0; round < ROUNDS; round++) {
        _Alignas(GRANULE) uint16_t numbers[64];
        uint16_t lowest = random_word(), highest = lowest + random_below(UINT16_MAX - lowest + 1);
        uint64_t expected = 0;
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            uint16_t near = (random_below(2) ? lowest : highest) + random_below(3) - 1;
            numbers[i] = random_below(2) ? near : random_word();
            expected |= (uint64_t)(numbers[i] >= lowest && numbers[i] <= highest) << i;
        }
        EXPECT(match_shorts(numbers, lowest, highest) == expected);
    }
}

TEST(flags_pack_in_order) {
    for (int round = 0; round < ROUNDS; round++) {
        _Alignas(GRANULE) uint8_t flags[64];
        uint64_t word = random_word();
        for (size_t i = 0; i < COUNT_OF(flags); i++)
            flags[i] = word >> i & 1;
        EXPECT(pack_flags(flags) == word);
    }
}

TEST(addresses_match_whatever_their_tag) {
    for (int round = 0; round < ROUNDS; round++) {
        uintptr_t words[16];
        uint64_t expected = 0;
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            words[i] = random_word();
            expected |= (uint64_t)(untagged(words[i]) >= 64 * TIB && untagged(words[i]) < 84 * TIB)
                        << i;
        }
        EXPECT(match_addresses(words, 64, 84) == expected);
    }
}
