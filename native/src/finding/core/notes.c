/* A core's notes: the threads, the process and its files, as the kernel writes them. */
#include "base/text.h"
#include "finding/core/core.h"
#include "finding/core/file.h"
#include "os/maps.h"
#include "os/process.h"
#include "os/region.h"
#include "os/sys.h"
#include "os/thread.h"
#include "os/world.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    NOTE_ALIGNMENT = 4
};

struct note_header {
    Elf64_Nhdr sizes;
    char name[8];
};

static struct note_header header_of(uint32_t type, size_t size) {
    return (struct note_header){{sizeof "CORE", size, type}, "CORE"};
}

static void add_note(uint32_t type, const void *contents, size_t size) {
    struct note_header header = header_of(type, size);
    core_file_append(&header, sizeof header);
    core_file_append(contents, size);
    core_file_align(NOTE_ALIGNMENT);
}

static void add_thread(long tid, const ucontext_t *context, uintptr_t storage, int signal) {
    size_t words;
    const uintptr_t *vectors = context_vectors(context, &words);
    struct elf_prstatus status = {.pr_info.si_signo = signal,
                                  .pr_cursig = (short)signal,
                                  .pr_pid = (int)tid,
                                  .pr_fpvalid = vectors != NULL};
    context_for_core(context, thread_control_block(storage), status.pr_reg);
    add_note(NT_PRSTATUS, &status, sizeof status);
    if (vectors)
        add_note(NT_FPREGSET, vectors, sizeof(elf_fpregset_t));
}

static void add_process(void) {
    struct elf_prpsinfo info = {.pr_pid = (int)sys(SYS_getpid)};
    const char *slash = strrchr(process.program, '/');
    text_add(&TEXT_IN(info.pr_fname), "%s", slash ? slash + 1 : process.program);
    size_t length = sys_read_file("/proc/self/cmdline", info.pr_psargs, sizeof info.pr_psargs);
    for (size_t i = 0; i + 1 < length; i++)
        if (!info.pr_psargs[i])
            info.pr_psargs[i] = ' ';
    add_note(NT_PRPSINFO, &info, sizeof info);
}

/* Not from /proc, which a process that changed its user may not read. */
static void add_auxiliary_vector(void) {
    static const uint64_t TYPES[] = {AT_PHDR,  AT_PHENT,  AT_PHNUM,        AT_PAGESZ, AT_BASE,
                                     AT_ENTRY, AT_EXECFN, AT_SYSINFO_EHDR, AT_NULL};
    Elf64_auxv_t vector[COUNT_OF(TYPES)];
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        vector[i] = (Elf64_auxv_t){TYPES[i], {TYPES[i] ? getauxval(TYPES[i]) : 0}};
    add_note(NT_AUXV, vector, sizeof vector);
}

static bool is_on_disk(const struct mapping *mapping) {
    return mapping->has_file && !mapping->shared && mapping->name[0] == '/' &&
           region_of(mapping->start) == REGION_COUNT;
}

static void add_file_range(const struct mapping *mapping, void *count) {
    if (!is_on_disk(mapping))
        return;
    uint64_t range[] = {mapping->start, mapping->end, mapping->file_offset / PAGE};
    core_file_append(range, sizeof range);
    ++*(uint64_t *)count;
}

static void add_file_name(const struct mapping *mapping, void *context) {
    (void)context;
    if (is_on_disk(mapping))
        core_file_append(mapping->name, strlen(mapping->name) + 1);
}

static void add_files(void) {
    size_t start = core_file_position();
    struct note_header header = {0};
    uint64_t counts[] = {0, PAGE};
    core_file_append(&header, sizeof header);
    core_file_append(counts, sizeof counts);
    maps_each(add_file_range, &counts[0]);
    maps_each(add_file_name, NULL);
    header = header_of(NT_FILE, core_file_position() - start - sizeof header);
    core_file_patch(start, &header, sizeof header);
    core_file_patch(start + sizeof header, counts, sizeof counts);
    core_file_align(NOTE_ALIGNMENT);
}

void core_add_notes(const struct finding *finding, bool others) {
    size_t start = core_file_position(), count;
    int signal = finding->signal ? finding->signal->si_signo : 0;
    /* A debugger selects the first thread. */
    add_thread(sys(SYS_gettid), finding->context ? finding->context : &core_caller,
               (uintptr_t)&self, signal);
    if (finding->signal)
        add_note(NT_SIGINFO, finding->signal, sizeof *finding->signal);
    add_process();
    add_auxiliary_vector();
    add_files();
    const struct parked_thread *threads = world_threads(&count);
    for (size_t i = 0; others && i < count; i++)
        if (threads[i].context)
            add_thread(threads[i].tid, threads[i].context, threads[i].storage, signal);
    core_file_add_segment((Elf64_Phdr){.p_type = PT_NOTE,
                                       .p_offset = start,
                                       .p_filesz = core_file_position() - start,
                                       .p_align = NOTE_ALIGNMENT});
}
