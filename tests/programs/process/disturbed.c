/* Does what daemons do to their process, in the way named, works on, and then has the bug. */
#include "../bug.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    NOBODY = 65534
};

static void close_everything(void) {
    closefrom(0);
}

/* Whatever number the runtime held now names one of the program's files. */
static void reuse_descriptors(void) {
    closefrom(3);
    for (int i = 3; i < 1024; i++) {
        dup2(STDIN_FILENO, i);
    }
}

static void exhaust_descriptors(void) {
    closefrom(3);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
}

static void change_directory(void) {
    CHECK(chdir("/proc") == 0);
}

static void drop_privileges(void) {
    if (getuid() == 0) {
        CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    }
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}

static void lock_all(void) {
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
}

static void lock_objects(void) {
    for (size_t size = 24; size < MIB; size *= 8) {
        char *secret = filled(size, 's');
        CHECK(mlock(secret, size) == 0);
        free(secret);
    }
}

static void forbid_files(void) {
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
}

static const struct {
    const char *name;
    void (*disturb)(void);
} ways[] = {
    {"close-everything", close_everything},
    {"reuse-descriptors", reuse_descriptors},
    {"exhaust-descriptors", exhaust_descriptors},
    {"change-directory", change_directory},
    {"drop-privileges", drop_privileges},
    {"mlockall", lock_all},
    {"mlock", lock_objects},
    {"forbid-files", forbid_files},
};

int main(int argc, char **argv) {
    char *kept = filled(24, 'k');
    char *older = filled(24, 'o');
    size_t way = 0;
    while (!is(ways[way].name, argv[1])) {
        CHECK(++way < COUNT(ways));
    }
    ways[way].disturb();

    free(older);
    for (size_t size = 24; size < MIB; size *= 8) {
        churn(size < PAGE ? 1000 : 10, size);
    }
    allocate_and_free();
    pid_t child = fork();
    if (child == 0) {
        CHECK(all_bytes_are(kept, 'k', 24));
        WRITE(kept);
        _exit(0);
    }
    CHECK(status_of(child) == 0 && all_bytes_are(kept, 'k', 24));
    use_dangling();
    return 0;
}
