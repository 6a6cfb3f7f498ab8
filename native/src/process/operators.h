/* Who serves `operator new` and `operator delete`. We stand in for the C++ library's, so as to
 * tell them from each other and from malloc, and for no others: once any module replaces one of
 * them, ours only pass each call on to where it would have gone.
 *
 * A library that is loaded later may bind to its own operators, if the program has none. So in such
 * a program ours are withdrawn, and the C++ library's symbols are pointed at them instead. */
#pragma once

#include "base/base.h"

/* X(symbol, "" or "_ARRAY", [the size,] the alignment), of the arguments `second` and `third`. */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm, , 0)                                                                                  \
    X(_ZnwmRKSt9nothrow_t, , 0)                                                                    \
    X(_ZnwmSt11align_val_t, , second)                                                              \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, , second)                                                \
    X(_Znam, _ARRAY, 0)                                                                            \
    X(_ZnamRKSt9nothrow_t, _ARRAY, 0)                                                              \
    X(_ZnamSt11align_val_t, _ARRAY, second)                                                        \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, _ARRAY, second)

#define DELETE_OPERATORS(X)                                                                        \
    X(_ZdlPv, , SIZE_UNSAID, 0)                                                                    \
    X(_ZdlPvRKSt9nothrow_t, , SIZE_UNSAID, 0)                                                      \
    X(_ZdlPvm, , second, 0)                                                                        \
    X(_ZdlPvSt11align_val_t, , SIZE_UNSAID, second)                                                \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, , SIZE_UNSAID, second)                                  \
    X(_ZdlPvmSt11align_val_t, , second, third)                                                     \
    X(_ZdaPv, _ARRAY, SIZE_UNSAID, 0)                                                              \
    X(_ZdaPvRKSt9nothrow_t, _ARRAY, SIZE_UNSAID, 0)                                                \
    X(_ZdaPvm, _ARRAY, second, 0)                                                                  \
    X(_ZdaPvSt11align_val_t, _ARRAY, SIZE_UNSAID, second)                                          \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, _ARRAY, SIZE_UNSAID, second)                            \
    X(_ZdaPvmSt11align_val_t, _ARRAY, second, third)

enum operator_id {
#define X(symbol, ...) OPERATOR##symbol,
    NEW_OPERATORS(X)
    DELETE_OPERATORS(X)
#undef X
        OPERATOR_COUNT
};

typedef void *operator_function(uintptr_t, uintptr_t, uintptr_t);

/* What the operator would be without the runtime. */
operator_function *operators_original(enum operator_id id);

/* At start-up. */
void operators_take_charge(void);

/* The loader calls calloc after it has mapped a library and before it binds its symbols, which is
 * the only moment to act. `caller` is calloc's return address. */
SLOW_PATH void operators_see_loading(uintptr_t caller);
