#include "finding/core/file.h"

#include "os/region.h"
#include "os/sys.h"

#include <sys/resource.h>

static struct {
    int descriptor;
    long error;
    size_t position, limit;
    size_t scratch_bytes, segment_count;
} file;

static Elf64_Phdr *segments(void) {
    return (Elf64_Phdr *)((char *)region_table(REGION_CORE) + file.scratch_bytes);
}

void core_file_begin(int descriptor) {
    /* Going past it would raise SIGXFSZ in the program. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys(SYS_getrlimit, RLIMIT_FSIZE, &limit);
    file = (__typeof__(file)){descriptor, .position = sizeof(Elf64_Ehdr), .limit = limit.rlim_cur};
}

size_t core_file_position(void) {
    return file.position;
}

void core_file_align(size_t alignment) {
    file.position = round_up(file.position, alignment);
}

void core_file_patch(size_t position, const void *bytes, size_t size) {
    if (!file.error && position + size > file.limit)
        file.error = -EFBIG;
    for (size_t done = 0; done < size && !file.error;) {
        uintptr_t from = (uintptr_t)bytes + done;
        long count = sys(SYS_pwrite64, file.descriptor, from, size - done, position + done);
        if (count == -EFAULT)
            done += PAGE - from % PAGE;
        else if (count > 0)
            done += count;
        else if (count != -EINTR)
            file.error = count ? count : -ENOSPC;
    }
}

void core_file_append(const void *bytes, size_t size) {
    core_file_patch(file.position, bytes, size);
    file.position += size;
}

uint64_t *core_file_scratch(size_t count) {
    file.scratch_bytes = count * sizeof(uint64_t);
    return region_grow(REGION_CORE, file.scratch_bytes) ? region_table(REGION_CORE) : NULL;
}

void core_file_add_segment(Elf64_Phdr segment) {
    if (region_grow(REGION_CORE, file.scratch_bytes + (file.segment_count + 1) * sizeof segment))
        segments()[file.segment_count++] = segment;
    else
        file.error = -ENOMEM;
}

long core_file_finish(void) {
    core_file_align(sizeof(uint64_t));
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = ARCH_ELF_MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = file.position,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = lesser(file.segment_count, PN_XNUM),
    };
    core_file_append(segments(), file.segment_count * sizeof(Elf64_Phdr));
    if (header.e_phnum == PN_XNUM) { /* the true count is in the only section header */
        header.e_shoff = file.position;
        header.e_shentsize = sizeof(Elf64_Shdr);
        header.e_shnum = 1;
        core_file_append(&(Elf64_Shdr){.sh_size = 1, .sh_info = file.segment_count},
                         sizeof(Elf64_Shdr));
    }
    core_file_patch(0, &header, sizeof header);
    return file.error;
}
