#include "process/child_check.h"

#include "os/lock.h"
#include "os/symbols.h"
#include "os/sys.h"
#include "process/obstacles.h"
#include "process/skip.h"
#include "run/journal.h"
#include "run/options.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MAX_SEGMENTS = 20,
    MAX_INTERPRETERS = 4,
    /* The kernel reads this much of a #! line. */
    FIRST_BYTES = 256,
    /* A sanitizer's library has to come first, or nearly. */
    FIRST_NEEDED = 4,
};

struct obstacle {
    const char *reason;
    enum prospect prospect;
};

static const struct obstacle NO_OBSTACLE = {NULL, CHILD_CHECKABLE};

static bool read_at(long file, void *buffer, size_t size, uint64_t offset) {
    return sys(SYS_pread64, file, buffer, size, offset) > 0;
}

static const Elf64_Phdr *segment_of(const Elf64_Phdr *segments, uint32_t type) {
    for (size_t i = 0; i < MAX_SEGMENTS; i++)
        if (segments[i].p_type == type)
            return &segments[i];
    return NULL;
}

static uint64_t offset_of(const Elf64_Phdr *segments, uint64_t address) {
    for (size_t i = 0; i < MAX_SEGMENTS; i++)
        if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
            return address - segments[i].p_vaddr + segments[i].p_offset;
    return 0;
}

/* The first answer that `judge` has for a string of the first entries with `tag`, or NULL. */
static const char *judge_names(long file, const Elf64_Phdr *segments, int64_t tag,
                               const char *(*judge)(const char *name)) {
    Elf64_Dyn entries[64] = {0};
    const Elf64_Phdr *dynamic = segment_of(segments, PT_DYNAMIC);
    if (!dynamic ||
        !read_at(file, entries, lesser(sizeof entries, dynamic->p_filesz), dynamic->p_offset))
        return NULL;
    uint64_t strings = 0;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (entries[i].d_tag == DT_STRTAB)
            strings = offset_of(segments, entries[i].d_un.d_ptr);
    for (size_t i = 0; strings && i < FIRST_NEEDED; i++) {
        char name[32] = {0};
        if (entries[i].d_tag == tag &&
            read_at(file, name, sizeof name - 1, strings + entries[i].d_un.d_val) && judge(name))
            return judge(name);
    }
    return NULL;
}

static const char *if_glibcs_loader(const char *name) {
    return strstr(name, "ld-linux") ? "" : NULL;
}

static struct obstacle inspect_elf(long file, const Elf64_Ehdr *header) {
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != ARCH_ELF_MACHINE)
        return (struct obstacle){obstacle_reason(OBSTACLE_FOREIGN), CHILD_SHUNS_RUNTIME};
    Elf64_Phdr segments[MAX_SEGMENTS] = {0};
    read_at(file, segments, lesser(header->e_phnum, MAX_SEGMENTS) * sizeof *segments,
            header->e_phoff);
    const Elf64_Phdr *interpreter = segment_of(segments, PT_INTERP);
    if (!interpreter && judge_names(file, segments, DT_SONAME, if_glibcs_loader))
        return NO_OBSTACLE;
    if (!interpreter)
        return (struct obstacle){obstacle_reason(OBSTACLE_STATIC), CHILD_NAMED};
    char loader[FIRST_BYTES] = {0};
    read_at(file, loader, sizeof loader - 1, interpreter->p_offset);
    const char *reason = obstacle_of_loader(loader);
    if (!reason)
        reason = judge_names(file, segments, DT_NEEDED, obstacle_of_library);
    return reason ? (struct obstacle){reason, CHILD_SHUNS_RUNTIME} : NO_OBSTACLE;
}

static bool is_on_nosuid_mount(long file) {
    struct statfs mount = {0};
    sys(SYS_fstatfs, file, &mount);
    return mount.f_flags & ST_NOSUID;
}

/* The loader ignores LD_PRELOAD in a program that gains privilege. */
static const char *privilege_of(const struct stat *status, long file) {
    bool sets_ids = status->st_mode & (S_ISUID | S_ISGID) && !is_on_nosuid_mount(file);
    long user = sets_ids && status->st_mode & S_ISUID ? status->st_uid : sys(SYS_geteuid);
    long group = sets_ids && status->st_mode & S_ISGID ? status->st_gid : sys(SYS_getegid);
    long real_user = sys(SYS_getuid);
    if (user != real_user)
        return obstacle_reason(OBSTACLE_SETUID);
    if (group != sys(SYS_getgid))
        return obstacle_reason(OBSTACLE_SETGID);
    if (real_user && sys(SYS_fgetxattr, file, "security.capability", NULL, 0) > 0 &&
        !is_on_nosuid_mount(file))
        return obstacle_reason(OBSTACLE_CAPABILITIES);
    return NULL;
}

static char *interpreter_in(char *line) {
    line += strspn(line, "#! \t");
    line[strcspn(line, " \t\n")] = '\0';
    return line;
}

static struct obstacle inspect(int directory, const char *path, int interpreters) {
    union {
        char text[FIRST_BYTES];
        Elf64_Ehdr header;
    } first = {0};
    struct stat status = {0};
    if (sys(SYS_newfstatat, directory, path, &status, AT_EMPTY_PATH) < 0 ||
        !S_ISREG(status.st_mode))
        return (struct obstacle){NULL, CHILD_UNKNOWN};
    long file = *path ? sys(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC) : directory;
    read_at(file, first.text, sizeof first.text - 1, 0);

    struct obstacle obstacle = {NULL, CHILD_UNKNOWN};
    bool is_script = strncmp(first.text, "#!", 2) == 0;
    const char *privilege = is_script ? NULL : privilege_of(&status, file);
    if (privilege)
        obstacle = (struct obstacle){privilege, CHILD_NAMED};
    else if (strncmp(first.text, ELFMAG, SELFMAG) == 0)
        obstacle = inspect_elf(file, &first.header);
    if (*path && file >= 0)
        sys(SYS_close, file);
    if (is_script && interpreters < MAX_INTERPRETERS)
        return inspect(AT_FDCWD, interpreter_in(first.text), interpreters + 1);
    return obstacle;
}

static bool can_reach_runtime(void) {
    return sys(SYS_faccessat, AT_FDCWD, symbols_runtime()->l_name, R_OK) == 0 &&
           (!*options.journal || sys(SYS_faccessat, AT_FDCWD, options.journal, R_OK | W_OK) == 0);
}

/* A new program cannot read its filters, so it would make these calls unawares. */
static bool inherits_deadly_filter(void) {
    static const long CALLS[] = {SYS_getpid,      SYS_gettid,       SYS_readlink,
                                 SYS_lseek,       SYS_rt_sigaction, SYS_rt_sigprocmask,
                                 SYS_sigaltstack, SYS_getrandom,    SYS_madvise,
                                 SYS_mremap,      SYS_getcwd,       SYS_memfd_create};
    for (size_t i = 0; seccomp_filters && i < COUNT_OF(CALLS); i++)
        if (seccomp_punishes(CALLS[i]))
            return true;
    return false;
}

static void tell(void (*write_event)(const char *), const char *path, const char *reason) {
    static char message[PATH_MAX + 256];
    runtime_lock();
    text_add(&TEXT_IN(message), "%s was not checked: %s", *path ? path : "a child", reason);
    write_event(message);
    runtime_unlock();
}

enum prospect child_has_own_run(const char *path) {
    if (*options.journal && sys_readable((uintptr_t)path))
        tell(journal_excuse, path, "it reports to a run of its own");
    return CHILD_NAMED;
}

/* Any other error, such as a sandbox's, leaves the question open. */
static bool is_absent(int directory, const char *path) {
    long result = sys(SYS_faccessat, directory, path, X_OK);
    return result == -ENOENT || result == -ENOTDIR || result == -EACCES || result == -EFAULT;
}

enum prospect child_check(int directory, const char *path) {
    if (!sys_readable((uintptr_t)path) || (*path && is_absent(directory, path)))
        return CHILD_ABSENT;
    if (options.skip_descendants && skip_matches(path)) {
        skip_excuse(path);
        return CHILD_SHUNS_RUNTIME;
    }
    struct obstacle obstacle = inspect(directory, path, 0);
    if (!obstacle.reason && !can_reach_runtime())
        obstacle = (struct obstacle){"it cannot reach the runtime or the run directory, as it has "
                                     "another user or root directory; make them readable there",
                                     CHILD_SHUNS_RUNTIME};
    if (obstacle.prospect != CHILD_SHUNS_RUNTIME && inherits_deadly_filter())
        obstacle = (struct obstacle){"it inherits a seccomp filter that would kill it for the "
                                     "runtime's system calls; turn the sandbox off",
                                     CHILD_SHUNS_RUNTIME};
    /* A skipped program in which the runtime starts will speak for itself. */
    if (obstacle.reason && skip_matches(path))
        skip_excuse(path);
    else if (obstacle.reason)
        tell(journal_warn, path, obstacle.reason);
    return obstacle.prospect;
}

enum prospect child_check_in_path(const char *name) {
    if (strchr(name, '/'))
        return child_check(AT_FDCWD, name);
    const char *directories = getenv("PATH");
    for (const char *at = directories ? directories : "/bin:/usr/bin";; at++) {
        char path[PATH_MAX];
        size_t length = strcspn(at, ":");
        struct text text = TEXT_IN(path);
        text.length = lesser(length, text.capacity);
        memcpy(path, at, text.length);
        text_add(&text, length ? "/%s" : "./%s", name);
        if (!is_absent(AT_FDCWD, path))
            return child_check(AT_FDCWD, path);
        at += length;
        if (!*at)
            return CHILD_ABSENT;
    }
}
