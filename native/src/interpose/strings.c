/* The wrappers of the rows of calls.def that work in memory alone. Each ends in a jump to libc's
 * function if it can, which leaves the stack of a fault in there as it would be without us.
 *
 * They may run before the loader has relocated us, from another library's IFUNC resolver: so no
 * variable here starts out as an address.
 *
 * The runtime's own calls must pass them by. The Makefile has the linker send those to
 * __wrap_NAME, which works only while this file is left out of link-time optimisation. */
#include "base/base.h"

/* The linker leaves alone the calls within this file. */
size_t strnlen(const char *, size_t) SYMBOL_NAME("__wrap_strnlen");
size_t wcsnlen(const wchar_t *, size_t) SYMBOL_NAME("__wrap_wcsnlen");

#include "arch/arch.h"
#include "interpose/rules.h"
#include "os/symbols.h"

typedef uintptr_t word;
typedef word function(word, ...);

struct row {
    const char *name;
    function *next;
    rule *before, *after;
};

/* Returns false if the caller is to jump to libc's function. Otherwise it has called that. */
static NOINLINE bool perform(struct row row, const word *a, struct call caller, word *result) {
    struct libc_call call = {.name = row.name, .call = caller};
    row.before(&call, a, 0);
    if (!call.reported && !call.enough && (!call.is_watched || call.has_freed))
        return false;
    libc_call_begin(&call);
    *result = row.next(a[0], a[1], call.enough ? call.enough : a[2], a[3], a[4], a[5]);
    libc_call_end(&call);
    if (call.is_watched)
        row.after(&call, a, *result);
    return true;
}

static SLOW_PATH function *find_next(function **next, const char *name) {
    return *next = (function *)symbols_next(name);
}

/* A function that programs call often has its checks inline, and passes on no more words than it
 * needs, which leaves them the other registers. */
#define SPEED_3 FLAT
#define SPEED_4 FLAT
#define SPEED_6 __attribute__((cold))
#define PARAMETERS_3 word a, word b, word c
#define PARAMETERS_4 PARAMETERS_3, word d
#define PARAMETERS_6 PARAMETERS_4, word e, word f
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 ARGUMENTS_3, d
#define ARGUMENTS_6 ARGUMENTS_4, e, f
#define ARRAY(count) ((word[ARGUMENT_COUNT]){ARGUMENTS_##count})
#define NEXT_OF(name) (likely(next_##name) ? next_##name : find_next(&next_##name, #name))
#define CALL_WITH(count, target) ((word(*)(PARAMETERS_##count))(void *)(target))(ARGUMENTS_##count)

#define WRAPPER(name, count, before, after)                                                        \
    static function *next_##name;                                                                  \
    RULE(before_##name, before)                                                                    \
    RULE(after_##name, after)                                                                      \
    word bypass_##name(PARAMETERS_##count) SYMBOL_NAME("__wrap_" #name);                           \
    SPEED_##count word bypass_##name(PARAMETERS_##count) {                                         \
        return CALL_WITH(count, NEXT_OF(name));                                                    \
    }                                                                                              \
    static SLOW_PATH word careful_##name(PARAMETERS_##count) {                                     \
        {                                                                                          \
            struct row row = {#name, NEXT_OF(name), before_##name, after_##name};                  \
            word result;                                                                           \
            if (perform(row, ARRAY(count), THIS_CALL(ENTRY_NONE), &result))                        \
                return result;                                                                     \
        }                                                                                          \
        return CALL_WITH(count, next_##name);                                                      \
    }                                                                                              \
    EXPORT word quick_##name(PARAMETERS_##count) SYMBOL_NAME(#name);

#define PLAIN(name, count, before)                                                                 \
    WRAPPER(name, count, before, NOTHING)                                                          \
    SPEED_##count word quick_##name(PARAMETERS_##count) {                                          \
        if (unlikely(!next_##name || !before_##name(NULL, ARRAY(count), 0)))                       \
            return careful_##name(ARGUMENTS_##count);                                              \
        return CALL_WITH(count, next_##name);                                                      \
    }

/* A search changes nothing, so one that went too far is simply made again. Before the call its
 * `result` is 0, and the extent for that is 0 only if it reads nothing. */
#define SEARCH(name, count, before, extent)                                                        \
    WRAPPER(name, count, (before) && uses_search(call, a, (extent) != 0), READS(a, extent))        \
    RULE(others_##name, before)                                                                    \
    SPEED_##count word quick_##name(PARAMETERS_##count) {                                          \
        size_t room = heap_room(a);                                                                \
        if (unlikely(!next_##name || !room || !others_##name(NULL, ARRAY(count), 0)))              \
            return careful_##name(ARGUMENTS_##count);                                              \
        if (room == UNBOUNDED)                                                                     \
            return CALL_WITH(count, next_##name);                                                  \
        word result = CALL_WITH(count, next_##name);                                               \
        return likely((extent) <= room) ? result : careful_##name(ARGUMENTS_##count);              \
    }

#define FILLS(name, before, after)                                                                 \
    WRAPPER(name, 6, before, after)                                                                \
    word quick_##name(PARAMETERS_6) {                                                              \
        return careful_##name(ARGUMENTS_6);                                                        \
    }

/* The variadic function is checked as the one that takes a va_list, and if need be calls that. */
static struct diversion divert(struct row row, function *variadic, size_t named,
                               const struct variadic_call *saved) {
    word arguments[ARGUMENT_COUNT], result = 0;
    va_list list;
    variadic_arguments(saved, named, arguments, list);
    bool is_done = perform(row, arguments, (struct call){saved->frame, ENTRY_NONE}, &result);
    return (struct diversion){is_done ? 0 : (word)variadic, result};
}

DEFINE_VARIADIC_BODY();

#define FORMATTED(name, listed, named, before, after)                                              \
    FILLS(listed, before, after)                                                                   \
    static function *next_##name;                                                                  \
    __attribute__((used)) static struct diversion divert_##name(                                   \
        const struct variadic_call *saved) {                                                       \
        struct row row = {#name, NEXT_OF(listed), before_##listed, after_##listed};                \
        return divert(row, NEXT_OF(name), named, saved);                                           \
    }                                                                                              \
    DEFINE_VARIADIC_WRAPPER(name, divert_##name);

#define CALL(...)
#include "interpose/calls.def"
