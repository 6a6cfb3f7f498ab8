#include "arch/x86_64/instruction.h"

#include <string.h>

enum {

    TWO_BYTE_ESCAPE = 0x0f,
    /* Below this, the opcodes that write memory are add, or, adc, sbb, and, sub and xor. */
    ARITHMETIC_END = 0x38,
};

/* Segments, sizes, lock and repeats, then REX. */
static const char PREFIXES[] = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
                               "\x40\x41\x42\x43\x44\x45\x46\x47\x48\x49\x4a\x4b\x4c\x4d\x4e\x4f";
/* Arithmetic with a constant, xchg, shifts, not and neg, inc and dec. */
static const char UPDATES[] = "\x80\x81\x83\x86\x87\xc0\xc1\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff";
/* Double shifts, bit changes, cmpxchg and xadd. */
static const char ESCAPED_UPDATES[] = "\xa4\xa5\xac\xad\xab\xb3\xba\xbb\xb0\xb1\xc7\xc0\xc1";

static bool is_among(uint8_t byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

bool instruction_reads_first(const uint8_t *code, size_t size) {
    const uint8_t *end = code + size;
    while (code < end && is_among(*code, PREFIXES))
        code++;
    if (code == end)
        return false;
    if (*code == TWO_BYTE_ESCAPE)
        return code + 1 < end && is_among(code[1], ESCAPED_UPDATES);
    return *code < ARITHMETIC_END || is_among(*code, UPDATES);
}

/* `code` is the operand, at the end of an instruction that ends at `end`. */
static uintptr_t relative_target(const uint8_t *code, uintptr_t end) {
    int32_t distance;
    memcpy(&distance, code, sizeof distance);
    return end + distance;
}

uintptr_t instruction_call_target(uintptr_t address, bool (*read)(void *, uintptr_t, size_t)) {
    static const char CALL[] = "\xe8", CALL_THROUGH[] = "\xff\x15", JUMP_THROUGH[] = "\xff\x25";
    static const char LANDING_PAD[] = "\xf3\x0f\x1e\xfa", BOUND_PREFIX[] = "\xf2";
    enum {
        LENGTH = 6
    };
    uint8_t code[LONGEST_INSTRUCTION];
    uintptr_t target = 0;
    if (!read(code, address - LENGTH, LENGTH))
        return 0;
    uintptr_t operand = relative_target(code + 2, address);
    if (memcmp(code, CALL_THROUGH, 2) == 0)
        return read(&target, operand, sizeof target) ? target : 0;
    if (memcmp(code + 1, CALL, 1) != 0 || !read(code, operand, sizeof code))
        return 0;
    size_t at = memcmp(code, LANDING_PAD, 4) == 0 ? 4 : 0;
    at += memcmp(code + at, BOUND_PREFIX, 1) == 0;
    if (memcmp(code + at, JUMP_THROUGH, 2) != 0)
        return operand;
    uintptr_t slot = relative_target(code + at + 2, operand + at + LENGTH);
    return read(&target, slot, sizeof target) ? target : 0;
}
