#include "scan/leak_kinds.h"

#include "os/sys.h"
#include "trace/depot.h"
#include "trace/module.h"

#include <string.h>

enum {
    WORD = sizeof(uintptr_t),
    /* libstdc++'s older std::string starts with a length, a capacity and a reference count. */
    STRING_HEADER = 3 * WORD,
};

static uintptr_t word_at(uintptr_t address) {
    uintptr_t word = 0;
    return sys_try_copy(&word, address, WORD) ? word : 0;
}

static bool points_to_virtual_table(uintptr_t address) {
    uintptr_t table = word_at(address);
    return table % WORD == 0 && module_link_map(table) && module_link_map(word_at(table));
}

bool is_owning_pointer(const struct object *object, uintptr_t pointer) {
    size_t offset = pointer - object->address, size = object->size;
    if (offset == 0 || offset % WORD || offset >= size)
        return offset == 0;
    uintptr_t first = word_at(object->bytes);
    /* What new[] returns follows the number of elements; some allocators put the size there. */
    if (offset == WORD && first && (size - WORD) % first == 0)
        return true;
    if (offset == STRING_HEADER && word_at(object->bytes + WORD) + STRING_HEADER + 1 == size &&
        first < size - STRING_HEADER)
        return true;
    /* A pointer to a second base class. */
    return points_to_virtual_table(object->bytes) &&
           points_to_virtual_table(object->bytes + offset);
}

static bool is_in(uintptr_t address, const char *library) {
    const struct link_map *module = module_link_map(address);
    return module && strstr(module->l_name, library);
}

static bool is_in_library(uintptr_t address) {
    return is_in(address, "/libc.so") || is_in(address, "/libstdc++.so");
}

bool is_librarys_own(const struct object *object, uintptr_t holder) {
    const struct stack *stack = stack_get(object->allocation.stack);
    uintptr_t caller = stack->depth ? site_get(stack->frames[0])->address : 0;
    return is_in(caller, "/ld-linux") ||
           (is_in_library(caller) && (!holder || is_in_library(holder)));
}
