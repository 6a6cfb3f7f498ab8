/* A module may keep operators to itself: a static libstdc++, a replacement that it does not export,
 * or one that was inlined. Its `new` is then a malloc and its `delete` a free, and objects pass
 * rightly between those and ours. So a malloc or a free counts only where the code that called it
 * is known to have no such operators. */
#include "finding/mismatch.h"

#include "arch/arch.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "os/thread.h"
#include "trace/frame_rule.h"
#include "trace/module.h"

#include <string.h>

bool operators_are_ours;

enum cxx_library operators_library_of(const struct link_map *module) {
    const char *name = symbols_soname(module);
    if (strncmp(name, "libstdc++.so", strlen("libstdc++.so")) == 0)
        return LIBSTDCXX;
    return strncmp(name, "libc++", strlen("libc++")) == 0 ? LIBCXX : NO_CXX_LIBRARY;
}

static bool is_system_library(const struct link_map *module) {
    return module == symbols_runtime() || symbols_defined_in(module, "gnu_get_libc_version") ||
           symbols_defined_in(module, "_Unwind_Resume") || symbols_defined_in(module, "_r_debug");
}

/* The entry of .eh_frame that names a personality routine has these letters. */
static bool handles_exceptions(const struct link_map *module) {
    struct unwind_tables tables = module_unwind_tables((uintptr_t)module->l_ld);
    for (const struct segment_range *range = tables.readable;
         range < tables.readable + tables.count; range++)
        if (tables.header >= range->start && tables.header < range->end)
            return memmem((const void *)range->start, range->end - range->start, "zPLR",
                          sizeof "zPLR");
    return true;
}

/* A static libstdc++ may show no symbol, but its `new` can throw. */
static bool is_plain_c(const struct link_map *module) {
    return !symbols_mention_cxx(module) && !handles_exceptions(module);
}

static bool imports_an_operator(const struct link_map *module) {
    return symbols_imports_any(module, "_Zn") || symbols_imports_any(module, "_Zd");
}

/* The operator's side of a mismatch. */
struct other_side {
    enum entry family;
    const struct link_map *module;
};

/* A module that imports `new` has none of its own. One that only deletes is trusted if it is the
 * program, which exports whatever it replaces. */
static bool shares_operators(const struct link_map *module, struct other_side other) {
    if (symbols_imports(module, "_Znwm") ||
        (other.family == ENTRY_NEW_ARRAY && symbols_imports(module, "_Znam")))
        return true;
    return module == symbols_executable() && module == other.module && imports_an_operator(module);
}

static const struct link_map *module_of_frame(const struct stack *stack, size_t index) {
    return index < stack->depth ? module_link_map(site_get(stack->frames[index])->address) : NULL;
}

/* A private operator may call a helper that is written in C, so those are looked through. */
static bool has_no_private_operator(const struct stack *stack, struct other_side other) {
    for (size_t i = 0; i < stack->depth; i++) {
        const struct link_map *module = module_of_frame(stack, i);
        if (module && shares_operators(module, other))
            return true;
        if (!module || !(symbols_defined_in(module, "gnu_get_libc_version") || is_plain_c(module)))
            return false;
    }
    return stack->depth > 1;
}

static bool no_module_hides_an_operator(struct other_side other) {
    for (const struct link_map *module = symbols_executable(); module; module = module->l_next)
        if ((symbols_imports(module, "free") || symbols_imports(module, "malloc")) &&
            !shares_operators(module, other) && !is_system_library(module) &&
            operators_library_of(module) == NO_CXX_LIBRARY)
            return false;
    return true;
}

/* A private operator may only jump to malloc or free, and leave no frame. */
static bool went_straight_to_us(const struct stack *stack, struct other_side other) {
    uintptr_t return_address = site_get(stack->frames[0])->address + 1;
    const struct link_map *callee =
        module_link_map(instruction_call_target(return_address, sys_try_copy));
    return callee == symbols_runtime() || (callee && shares_operators(callee, other)) ||
           no_module_hides_an_operator(other);
}

static bool is_surely_c(const struct stack *stack, enum entry family,
                        const struct stack *of_operator) {
    struct other_side other = {family, module_of_frame(of_operator, 0)};
    return has_no_private_operator(stack, other) && went_straight_to_us(stack, other);
}

static bool is_certain(stack_id allocation, stack_id release, struct claim claim) {
    const struct stack *made = stack_get(allocation), *released = stack_get(release);
    if (family_of(allocation) == ENTRY_MALLOC)
        return is_surely_c(made, claim.family, released);
    return released->entry != ENTRY_FREE || is_surely_c(released, family_of(allocation), made);
}

/* A correct program may come here at each delete, and reading its modules is slow. */
static bool is_certain_cached(stack_id allocation, stack_id release, struct claim claim) {
    enum {
        CACHE_LOG2 = 10
    };
    static _Atomic uint64_t answers[1 << CACHE_LOG2];
    uint64_t pair = (uint64_t)allocation << 32 | release << 1;
    _Atomic uint64_t *slot = &answers[hash_mix(0, pair) >> (64 - CACHE_LOG2)];
    uint64_t answer = *slot;
    if ((answer & ~(uint64_t)1) != pair)
        *slot = answer = pair | is_certain(allocation, release, claim);
    return answer & 1;
}

void mismatch_examine(uintptr_t address, struct claim claim, struct call call) {
    struct finding finding = {.kind = FINDING_MISMATCHED_FREE,
                              .access = ACCESS_FREE,
                              .address = address,
                              .call_frame = call.frame};
    if (self.phase == THREAD_BUSY || !heap_find(address, &finding.object) || finding.object.freed)
        return;
    stack_id allocation = finding.object.allocation.stack;
    finding.moment = finding_moment(stack_of_call(call));
    if (!is_certain_cached(allocation, finding.moment.stack, claim))
        return;
    if (family_of(allocation) == claim.family)
        finding.mismatch =
            (struct mismatch){.is_known = true,
                              .size = claim.size == SIZE_UNSAID ? finding.object.size : claim.size,
                              .alignment = claim.alignment,
                              .new_alignment = record_alignment(finding.object.record)};
    finding_report(&finding);
}
