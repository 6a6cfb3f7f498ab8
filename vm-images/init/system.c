#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "channel.h"
#include "fail.h"

enum {
    ARCH_KML_ENABLE = 0x4b01,
    PRIVILEGE_MASK = 3,
    FAVOURED_NICE = -10,
    MOST_DESCRIPTORS = 65536,
    LARGEST_PROC_FILE = 8192,
    DECIMAL = 10,
    /* This many major faults in each of this many heartbeats, with less than this available. */
    THRASHING_FAULTS = 10,
    THRASHING_BEATS = 3,
    THRASHING_KIB = 4096,
    BALLAST_BYTES = 32 << 20,
};

void system_set(const char *path, const char *value) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);

    need(write(fd, value, strlen(value)) > 0, path);
    close(fd);
}

/* The text is valid until the next call, and empty if the file has gone. */
static const char *read_text(const char *path) {
    static char text[LARGEST_PROC_FILE];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(fd, text, sizeof text - 1);

    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

void system_init(void) {
    struct rlimit descriptors = {MOST_DESCRIPTORS, MOST_DESCRIPTORS};
    struct sched_param none = {0};

    /* What the program writes to a mapping of a shared file shows on the host soon. */
    system_set("/proc/sys/vm/dirty_expire_centisecs", "10");
    system_set("/proc/sys/vm/dirty_writeback_centisecs", "20");
    system_set("/proc/self/oom_score_adj", "-1000");
    setrlimit(RLIMIT_NOFILE, &descriptors);
    /* A batch process does not preempt the program at each of its writes. */
    sched_setscheduler(0, SCHED_BATCH | SCHED_RESET_ON_FORK, &none);
    setpriority(PRIO_PROCESS, 0, FAVOURED_NICE);
}

void system_drop_favours(void) {
    struct sched_param none = {0};

    system_set("/proc/self/oom_score_adj", "0");
    sched_setscheduler(0, SCHED_OTHER, &none);
}

static bool in_ring0(void) {
    unsigned segment = 0;

    __asm__ volatile("mov %%cs, %0" : "=r"(segment));
    return (segment & PRIVILEGE_MASK) == 0;
}

void system_check_ring0(void) {
    int status = 0;
    pid_t child = fork();

    if (child == 0) {
        if (syscall(SYS_arch_prctl, ARCH_KML_ENABLE, 0L) != 0)
            _exit(errno == EINVAL ? EXIT_SUCCESS : EXIT_FAILURE);
        /* A copy-on-write fault and a context switch, both from ring 0. */
        *(volatile char *)read_text("/proc/self/comm") = '\0';
        usleep(1);
        _exit(in_ring0() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    need(waitpid(child, &status, 0) == child && status == 0, "entering ring 0");
}

bool system_has_survivors(void) {
    /* We are the subreaper, so each survivor is our child or has one of those as its ancestor. */
    siginfo_t child = {0};

    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void name_survivors(void) {
    char path[PATH_MAX];
    char *next = NULL;

    (void)snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
    char *children = strdup(read_text(path));
    need(children != NULL, "strdup");
    for (char *pid = strtok_r(children, " ", &next); pid; pid = strtok_r(NULL, " ", &next)) {
        (void)snprintf(path, sizeof path, "/proc/%s/comm", pid);
        const char *name = read_text(path);
        channel_send(MESSAGE_SURVIVOR, 0, name, strcspn(name, "\n"));
    }
    free(children);
}

static long read_number(const char *path, const char *label) {
    const char *line = strstr(read_text(path), label);

    return line ? strtol(line + strlen(label), NULL, DECIMAL) : 0;
}

/* With no swap, the kernel goes on dropping the program's code and reading it again, and so never
 * finds that it is out of memory. Asking for more than there is makes it decide. */
void system_end_thrashing(void) {
    static long last_faults, beats;
    long faults = read_number("/proc/vmstat", "\npgmajfault ");
    bool thrashing = faults - last_faults >= THRASHING_FAULTS &&
                     read_number("/proc/meminfo", "\nMemAvailable:") < THRASHING_KIB;

    last_faults = faults;
    beats = thrashing ? beats + 1 : 0;
    if (beats < THRASHING_BEATS)
        return;
    void *ballast = mmap(NULL, BALLAST_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (ballast != MAP_FAILED)
        munmap(ballast, BALLAST_BYTES);
    beats = 0;
}

static void report_oom_kills(void) {
    long kills = read_number("/proc/vmstat", "\noom_kill ");

    if (kills > 0)
        channel_send(MESSAGE_OOM_KILLS, kills, NULL, 0);
}

void system_end_survivors(void) {
    name_survivors();
    kill(-1, SIGKILL);
    while (wait(NULL) > 0)
        continue;
    report_oom_kills();
}
