#include "finding/libc/formats.h"

#include "finding/libc/uses.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Later ones go unchecked. */
    MAX_ARGUMENTS = 40,
    NONE = -1
};

struct reader {
    uintptr_t next;
    size_t unit;
};

static int peek(const struct reader *reader) {
    return reader->unit == 1 ? *(const char *)reader->next : *(const wchar_t *)reader->next;
}

static int take(struct reader *reader) {
    int character = peek(reader);
    reader->next += character ? reader->unit : 0;
    return character;
}

static bool skip(struct reader *reader, int character) {
    return peek(reader) == character && take(reader);
}

/* False if the format ends first. */
static bool skip_past(struct reader *reader, int character) {
    for (int taken; (taken = take(reader));)
        if (taken == character)
            return true;
    return false;
}

static int take_number(struct reader *reader) {
    long number = NONE;
    while (peek(reader) >= '0' && peek(reader) <= '9')
        number = (long)lesser((number == NONE ? 0 : number * 10) + take(reader) - '0', INT_MAX);
    return (int)number;
}

/* The index that `3$` stands for. */
static int take_position(struct reader *reader) {
    struct reader ahead = *reader;
    int number = take_number(&ahead);
    if (number < 1 || !skip(&ahead, '$'))
        return NONE;
    *reader = ahead;
    return number - 1;
}

/* The size of the integer that a length modifier stands for. */
static size_t take_length(struct reader *reader, bool *is_long_double) {
    *is_long_double = true;
    if (skip(reader, 'L') || skip(reader, 'q'))
        return sizeof(long long);
    if (skip(reader, 'l')) {
        *is_long_double = skip(reader, 'l');
        return sizeof(long);
    }
    *is_long_double = false;
    if (skip(reader, 'h'))
        return skip(reader, 'h') ? sizeof(char) : sizeof(short);
    bool is_word = skip(reader, 'z') || skip(reader, 'Z') || skip(reader, 'j') || skip(reader, 't');
    return is_word ? sizeof(long) : sizeof(int);
}

static bool is_one_of(int character, const char *set) {
    while (*set && *set != character)
        set++;
    return *set;
}

static bool is_whole(struct libc_call *call, uintptr_t format, size_t unit) {
    if (!format)
        return false;
    if (uses_string(NULL, format, unit, NO_LIMIT))
        return true;
    libc_call_outside(call, format, UNKNOWN_BYTES, ACCESS_READ);
    return false;
}

enum type {
    TYPE_UNKNOWN,
    TYPE_WORD,
    TYPE_DOUBLE,
    TYPE_LONG_DOUBLE
};

/* A `%s` or a `%n`. */
struct pointer_use {
    int precision;
    int8_t argument, precision_argument;
    uint8_t unit;
    bool is_count;
};

struct conversions {
    uint8_t types[MAX_ARGUMENTS];
    struct pointer_use uses[MAX_ARGUMENTS];
    int next_argument, use_count;
};

static int claim(struct conversions *found, int position, enum type type) {
    int index = position == NONE ? found->next_argument++ : position;
    if (index >= MAX_ARGUMENTS)
        return MAX_ARGUMENTS;
    found->types[index] = type;
    return index;
}

/* Reads what follows a `%`. False for what we do not know. */
static bool take_conversion(struct reader *reader, struct conversions *found) {
    struct pointer_use use = {.precision = NONE, .precision_argument = NONE};
    int position = take_position(reader);
    while (peek(reader) <= 'I' && is_one_of(peek(reader), "0-+ #'I"))
        take(reader);
    if (skip(reader, '*'))
        claim(found, take_position(reader), TYPE_WORD);
    else
        take_number(reader);
    if (skip(reader, '.')) {
        if (skip(reader, '*'))
            use.precision_argument = claim(found, take_position(reader), TYPE_WORD);
        else if ((use.precision = take_number(reader)) == NONE)
            use.precision = 0;
    }
    bool is_long_double;
    size_t length = take_length(reader, &is_long_double);
    int letter = take(reader);
    if (is_one_of(letter, "sSn")) {
        use.argument = claim(found, position, TYPE_WORD);
        use.is_count = letter == 'n';
        use.unit = use.is_count                            ? length
                   : letter == 'S' || length > sizeof(int) ? sizeof(wchar_t)
                                                           : 1;
        found->uses[found->use_count++] = use;
    } else if (is_one_of(letter, "duxciXpoC")) {
        claim(found, position, TYPE_WORD);
    } else if (is_one_of(letter, "fgeaFGEA")) {
        claim(found, position, is_long_double ? TYPE_LONG_DOUBLE : TYPE_DOUBLE);
    } else {
        return letter == '%' || letter == 'm';
    }
    return found->use_count < MAX_ARGUMENTS;
}

/* Returns how many it could take, before one whose type is not known. */
static int take_arguments(const struct conversions *found, uintptr_t list, uintptr_t *words) {
    va_list arguments;
    va_copy(arguments, *(va_list *)list);
    int count = 0;
    /* NOLINTBEGIN(bugprone-branch-clone, clang-analyzer-valist.Uninitialized) */
    for (; count < MAX_ARGUMENTS && found->types[count] != TYPE_UNKNOWN; count++) {
        words[count] = 0;
        if (found->types[count] == TYPE_WORD)
            words[count] = va_arg(arguments, uintptr_t);
        else if (found->types[count] == TYPE_DOUBLE)
            (void)va_arg(arguments, double);
        else
            (void)va_arg(arguments, long double);
    }
    /* NOLINTEND(bugprone-branch-clone, clang-analyzer-valist.Uninitialized) */
    va_end(arguments);
    return count;
}

bool formats_print(struct libc_call *call, uintptr_t format, size_t unit, uintptr_t arguments) {
    if (!is_whole(call, format, unit))
        return true;
    struct conversions found;
    found.next_argument = found.use_count = 0;
    memset(found.types, TYPE_UNKNOWN, sizeof found.types);
    for (struct reader reader = {format, unit};
         skip_past(&reader, '%') && take_conversion(&reader, &found);)
        continue;

    uintptr_t words[MAX_ARGUMENTS];
    int count = found.use_count ? take_arguments(&found, arguments, words) : 0;
    for (const struct pointer_use *use = found.uses; use < found.uses + found.use_count; use++) {
        if (use->argument >= count || use->precision_argument >= count)
            continue;
        int precision =
            use->precision_argument == NONE ? use->precision : (int)words[use->precision_argument];
        if (use->is_count)
            uses_bytes(call, words[use->argument], use->unit, ACCESS_WRITE);
        else /* printf's precision counts bytes, and a wide character may make several */
            uses_string(call, words[use->argument], use->unit,
                        precision < 0 ? NO_LIMIT : precision / (use->unit > unit ? MB_CUR_MAX : 1));
    }
    return true;
}

bool formats_fill_fortified(struct libc_call *call, uintptr_t buffer, size_t known,
                            uintptr_t format, uintptr_t arguments) {
    if (known == SIZE_MAX || heap_room(buffer) == UNBOUNDED || call->has_freed || call->reported)
        return uses_up_to(call, buffer, known);
    va_list copy;
    va_copy(copy, *(va_list *)arguments);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    int length = vsnprintf(NULL, 0, (const char *)format, copy);
    va_end(copy);
    return length < 0 || uses_bytes(call, buffer, (size_t)length + 1, ACCESS_WRITE);
}

/* What one conversion of scanf stores: a string of characters of `unit` bytes, or `bytes`. */
struct assignment {
    size_t unit, bytes;
    bool is_counted;
};

static bool take_assignment(struct reader *reader, struct assignment *assignment) {
    while (skip_past(reader, '%')) {
        if (skip(reader, '%'))
            continue;
        bool is_skipped = skip(reader, '*'), is_long_double;
        take_number(reader);
        bool allocates = skip(reader, 'm');
        size_t length = take_length(reader, &is_long_double);
        size_t unit = length > sizeof(int) ? sizeof(wchar_t) : 1;
        int letter = take(reader);
        *assignment = (struct assignment){.is_counted = letter != 'n'};
        if (letter == '[' && (skip(reader, '^'), skip(reader, ']'), !skip_past(reader, ']')))
            return false;
        if (allocates || letter == 'p')
            assignment->bytes = sizeof(void *);
        else if (is_one_of(letter, "s["))
            assignment->unit = unit;
        else if (letter == 'c') /* it may store fewer than its width */
            assignment->bytes = unit;
        else if (is_one_of(letter, "duxiXon"))
            assignment->bytes = length;
        else if (is_one_of(letter, "fgeFGE"))
            assignment->bytes = length == sizeof(int) ? sizeof(float) : sizeof(double);
        else
            return false;
        if (!is_skipped)
            return true;
    }
    return false;
}

/* NOLINTBEGIN(clang-analyzer-valist.*): the list lives from one function to the other */
bool formats_scan(struct libc_call *call, uintptr_t format, uintptr_t arguments) {
    if (!is_whole(call, format, 1))
        return true;
    va_list pointers;
    va_copy(pointers, *(va_list *)arguments);
    va_copy(call->pointers, pointers);
    struct assignment assignment;
    for (struct reader reader = {format, 1}; take_assignment(&reader, &assignment);)
        uses_up_to(call, va_arg(pointers, uintptr_t),
                   assignment.unit ? NO_LIMIT : assignment.bytes);
    va_end(pointers);
    return true;
}

bool formats_scanned(struct libc_call *call, uintptr_t format, int count) {
    struct assignment assignment;
    for (struct reader reader = {format, 1}; count > 0 && take_assignment(&reader, &assignment);
         count -= assignment.is_counted) {
        uintptr_t target = va_arg(call->pointers, uintptr_t);
        if (assignment.unit)
            uses_stored_string(call, target, assignment.unit);
        else
            uses_bytes(call, target, assignment.bytes, ACCESS_WRITE);
    }
    return true;
}
/* NOLINTEND(clang-analyzer-valist.*) */
