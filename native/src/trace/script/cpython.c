#include "trace/script/cpython.h"

#include "os/symbols.h"
#include "os/sys.h"
#include "trace/script/cpython_layout.h"

#include <limits.h>
#include <pthread.h>

enum {
    /* In the low byte of Py_Version. Layouts still change before a release candidate. */
    RELEASE_CANDIDATE = 0xc0,
    /* Python makes its key early. A thread that has no state looks again after so many calls. */
    SEARCHED_KEYS = 32,
    CALLS_BETWEEN_SEARCHES = 64,
    /* Frames that are left out count too, so that a broken chain cannot hold us for ever. */
    MAX_STEPS = 4 * MAX_SCRIPT_FRAMES,
    KNOWN_PLACES_LOG2 = 14,
};

static struct cpython_layout layout;
static uintptr_t code_type, string_type;

/* The key under which Python keeps each thread's state. */
static _Atomic pthread_key_t state_key = PTHREAD_KEYS_MAX;
static __thread unsigned until_search;

/* A frame's id in the low bits, and above them a hash of its code and instruction. */
static _Atomic uint64_t known_places[1 << KNOWN_PLACES_LOG2];

INLINE uintptr_t word_at(uintptr_t address) {
    return *(const volatile uintptr_t *)address;
}

INLINE int32_t int_at(uintptr_t address) {
    return *(const volatile int32_t *)address;
}

INLINE uint8_t byte_at(uintptr_t address) {
    return *(const volatile uint8_t *)address;
}

/* An executable that uses a library's variable has the copy that counts. */
static uintptr_t variable(const struct link_map *module, const char *name) {
    const struct link_map *home =
        symbols_defined_in(symbols_executable(), name) ? symbols_executable() : module;
    const Elf64_Sym *symbol = symbols_defined_in(home, name);
    return symbol ? home->l_addr + symbol->st_value : 0;
}

static bool recognise(const struct link_map *module) {
    if (!symbols_defined_in(module, "_PyEval_EvalFrameDefault"))
        return false;
    uintptr_t version = variable(module, "Py_Version");
    code_type = variable(module, "PyCode_Type");
    string_type = variable(module, "PyUnicode_Type");
    if (!version || !code_type || !string_type || (uint8_t)word_at(version) < RELEASE_CANDIDATE)
        return false;
    for (size_t i = 0; i < COUNT_OF(CPYTHON_LAYOUTS); i++) {
        layout = CPYTHON_LAYOUTS[i];
        /* A build without the GIL has a longer header on each object, and fails the second test. */
        if (word_at(version) >> 16 == (3U << 8 | layout.minor) &&
            word_at(code_type + TYPE_BASIC_SIZE) == layout.instructions)
            return true;
    }
    return false;
}

/* Another library's value may be no pointer at all. */
static bool is_own_state(uintptr_t value) {
    uintptr_t thread = 0;
    return value && sys_try_copy(&thread, value + layout.thread_id, sizeof thread) &&
           thread == pthread_self();
}

static SLOW_PATH uintptr_t search_for_state(void) {
    until_search = CALLS_BETWEEN_SEARCHES;
    for (pthread_key_t key = 0; key < SEARCHED_KEYS; key++) {
        uintptr_t value = (uintptr_t)pthread_getspecific(key);
        if (is_own_state(value)) {
            state_key = key;
            return value;
        }
    }
    return 0;
}

/* Not the state that holds the GIL: this thread may have let go of it to call C. */
INLINE uintptr_t thread_state(void) {
    static __thread uintptr_t inverted_known;
    uintptr_t state = (uintptr_t)pthread_getspecific(state_key);
    if (likely(state && state == ~inverted_known))
        return state;
    if (!is_own_state(state) && (until_search-- || !(state = search_for_state())))
        return 0;
    inverted_known = ~state;
    return state;
}

static uint32_t character_at(uintptr_t characters, size_t width, size_t index) {
    uintptr_t at = characters + index * width;
    return width == 1 ? byte_at(at) : width == 2 ? *(const uint16_t *)at : (uint32_t)int_at(at);
}

/* Python spells a byte of a path that is not UTF-8 as a lone surrogate. */
static char *encode(char *out, uint32_t character) {
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out++ = (char)character;
        return out;
    }
    int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = (char)(0xff80 >> following | character >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

/* Appends a string and a NUL. NULL if it is no string, or does not end before `end`. */
static char *append(char *out, const char *end, uintptr_t string) {
    uint32_t state = int_at(string + STRING_STATE);
    if (!out || word_at(string + OBJECT_TYPE) != string_type || !(state & STRING_IS_COMPACT))
        return NULL;
    uintptr_t characters =
        string + (state & STRING_IS_ASCII ? layout.ascii_header : layout.compact_header);
    for (size_t i = 0; i < word_at(string + OBJECT_LENGTH); i++) {
        if (end - out <= (ptrdiff_t)sizeof(uint32_t))
            return NULL;
        out = encode(out, character_at(characters, state >> STRING_WIDTH_SHIFT & 7, i));
    }
    if (out == end)
        return NULL;
    *out = '\0';
    return out + 1;
}

/* Six bits to a byte, the low ones first; the lowest bit of all is the sign. */
static int64_t signed_number_at(uintptr_t at) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 36; shift += 6, at++) {
        number |= (uint64_t)(byte_at(at) & 0x3f) << shift;
        if (!(byte_at(at) & 0x40))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* CPython's InternalDocs/code_objects.md describes the table. Only an entry's first byte has its
 * top bit set; it gives the entry's form, and how many instructions it covers. */
static uint32_t line_of(uintptr_t code, size_t instruction) {
    enum {
        FIRST_ONE_LINE_FORM = 10,
        NO_COLUMNS = 13,
        LONG_FORM = 14,
        NO_LOCATION = 15
    };
    uintptr_t table = word_at(code + CODE_LINES);
    uintptr_t at = table + BYTES_DATA, end = at + word_at(table + OBJECT_LENGTH);
    int64_t line = int_at(code + layout.first_line);
    for (size_t covered = 0; at < end; at++) {
        unsigned first = byte_at(at), form = first >> 3 & 0xf;
        if (!(first & 0x80))
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number_at(at + 1);
        else if (form >= FIRST_ONE_LINE_FORM && form != NO_LOCATION)
            line += form - FIRST_ONE_LINE_FORM;
        covered += (first & 7) + 1;
        if (instruction < covered)
            return form == NO_LOCATION || line < 0 ? 0 : line;
    }
    return 0;
}

/* 0 for a frame that has not begun to run, as Python's own tracebacks leave that out. */
static NOINLINE stack_id describe(uintptr_t code, uintptr_t instruction_address) {
    size_t instruction = (instruction_address - code - layout.instructions) / CODE_UNIT;
    if (instruction < (size_t)int_at(code + layout.first_traceable) ||
        instruction >= word_at(code + OBJECT_LENGTH))
        return 0;
    char text[SCRIPT_FRAME_TEXT], *end = text + sizeof text;
    char *used =
        append(append(text, end, word_at(code + CODE_NAME)), end, word_at(code + CODE_FILE));
    return used ? script_keep_frame(line_of(code, instruction), text, used - text) : 0;
}

/* Other code may come to the address of code that was freed, with other strings at the addresses of
 * its strings. So the hash has what tells them apart best: the end of the path, and the lines. */
INLINE uint64_t hash_of_place(uintptr_t code, uintptr_t instruction) {
    uintptr_t file = word_at(code + CODE_FILE), lines = word_at(code + CODE_LINES);
    uintptr_t path_end = file + layout.ascii_header + word_at(file + OBJECT_LENGTH);
    uint64_t hash = hash_mix(file, instruction);
    hash = hash_mix(hash + word_at(code + CODE_NAME), word_at(path_end - sizeof(uintptr_t)));
    hash = hash_mix(hash + int_at(code + layout.first_line), word_at(code + OBJECT_LENGTH));
    return hash_mix(hash + word_at(lines + OBJECT_LENGTH), lines);
}

INLINE stack_id place_of(uintptr_t frame) {
    if (byte_at(frame + layout.owner) >= FIRST_OWNER_OF_SHIMS)
        return 0;
    uintptr_t code = word_at(frame + layout.code) & ~(uintptr_t)REFERENCE_TAGS;
    if (word_at(code + OBJECT_TYPE) != code_type)
        return 0;
    uintptr_t instruction = word_at(frame + FRAME_INSTRUCTION);
    uint64_t hash = hash_of_place(code, instruction);
    _Atomic uint64_t *slot = &known_places[hash >> (64 - KNOWN_PLACES_LOG2)];
    uint64_t tag = depot_tag(hash, KNOWN_PLACES_LOG2);
    uint64_t id = atomic_load_explicit(slot, memory_order_acquire) ^ tag;
    if (unlikely(id >> STACK_ID_BITS)) {
        id = describe(code, instruction);
        atomic_store_explicit(slot, tag | id, memory_order_release);
    }
    return id;
}

static void walk(stack_id *frames, volatile size_t *depth) {
    uintptr_t state = thread_state();
    if (!state)
        return;
    uintptr_t frame =
        word_at((layout.cframe ? word_at(state + layout.cframe) : state) + layout.current_frame);
    for (size_t count = 0, steps = 0; frame && count < MAX_SCRIPT_FRAMES && steps < MAX_STEPS;
         steps++, frame = word_at(frame + layout.previous)) {
        frames[count] = place_of(frame);
        count += frames[count] != 0;
        *depth = count;
    }
}

const struct interpreter cpython = {recognise, walk};
