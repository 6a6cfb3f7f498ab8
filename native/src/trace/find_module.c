#include "trace/find_module.h"

#include "os/sys.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/single_threaded.h>
#include <sys/uio.h>

#if !__GLIBC_PREREQ(2, 34)
#error "dangzero needs glibc 2.34 or later"
#elif !__GLIBC_PREREQ(2, 35)
/* A wheel is built against 2.34, and mostly runs on a later one. This is that one's interface. */
struct dl_find_object {
    unsigned long long flags;
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    unsigned long long reserved[7];
};
int _dl_find_object(void *address, struct dl_find_object *result);
#endif
#pragma weak _dl_find_object

/* Another thread's dlclose may take the memory away at any moment. */
static bool copy_if_there(void *to, uintptr_t from, size_t size) {
    if (!__libc_single_threaded) {
        struct iovec ours = {to, size}, theirs = {(void *)from, size};
        long copied = sys(SYS_process_vm_readv, sys(SYS_gettid), &ours, 1, &theirs, 1, 0);
        if (copied >= 0 || !sys_readable(from))
            return copied == (long)size;
    }
    memcpy(to, (const void *)from, size);
    return true;
}

/* The module that was loaded nearest below the address. dl_iterate_phdr would say, but it waits for
 * a lock whose holder may be stopped, or waiting for ours. */
static const struct link_map *nearest_below(uintptr_t address, uintptr_t *bias) {
    const struct link_map *nearest = NULL;
    struct link_map copy = {0};
    for (const struct link_map *module = _r_debug.r_map;
         module && copy_if_there(&copy, (uintptr_t)module, sizeof copy); module = copy.l_next)
        if (copy.l_addr <= address && (!nearest || copy.l_addr > *bias)) {
            nearest = module;
            *bias = copy.l_addr;
        }
    return nearest;
}

static bool find_in_list(uintptr_t address, struct found_module *found) {
    uintptr_t bias = 0, segments = getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);
    const struct link_map *module = nearest_below(address, &bias);
    if (module != _r_debug.r_map) {
        Elf64_Ehdr header = {0};
        if (!module || !sys_readable(bias) || !copy_if_there(&header, bias, sizeof header) ||
            memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
            return false;
        segments = bias + header.e_phoff;
        count = header.e_phnum;
    }
    *found = (struct found_module){.start = (const void *)bias};
    Elf64_Phdr segment = {0};
    for (size_t i = 0;
         i < count && copy_if_there(&segment, segments + i * sizeof segment, sizeof segment); i++) {
        if (segment.p_type == PT_LOAD && address - bias - segment.p_vaddr < segment.p_memsz)
            found->link_map = module;
        if (segment.p_type == PT_GNU_EH_FRAME)
            found->unwind_index = bias + segment.p_vaddr;
    }
    return found->link_map;
}

bool find_module(uintptr_t address, struct found_module *found) {
    if (!_dl_find_object)
        return find_in_list(address, found);
    struct dl_find_object answer;
    if (_dl_find_object((void *)address, &answer) != 0)
        return false;
    *found = (struct found_module){answer.dlfo_link_map, answer.dlfo_map_start,
                                   (uintptr_t)answer.dlfo_eh_frame};
    return true;
}
