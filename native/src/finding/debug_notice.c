#include "finding/debug_notice.h"

#include "os/sys.h"
#include "run/journal.h"

#include <string.h>
#include <time.h>

enum {
    POLL_NS = 10 * 1000 * 1000,
    /* Holds the fields of /proc/PID/status up to the signals. */
    STATUS_BYTES = 2048,
};

/* Naked, so that no optimiser clones it or drops its argument. */
EXPORT __attribute__((naked, noinline)) void
dangzero_notice(__attribute__((unused)) struct notice *notice) {
    ARCH_RETURN();
}

bool notice_give(struct notice notice) {
    /* A breakpoint that finds SIGTRAP blocked makes the kernel drop that signal's handler. */
    signal_set mask = sys_signal_mask(SIG_UNBLOCK, signal_bit(SIGTRAP));
    dangzero_notice(&notice);
    sys_signal_mask(SIG_SETMASK, mask);
    return notice.answered;
}

static uint64_t status_field(long pid, const char *label, unsigned base) {
    char path[32], status[STATUS_BYTES];
    text_add(&TEXT_IN(path), "/proc/%d/status", (int64_t)pid);
    const char *field = sys_read_file(path, status, sizeof status) ? strstr(status, label) : NULL;
    if (!field)
        return 0;
    field += strlen(label);
    return text_parse_number(&field, base);
}

static bool is_traced(long pid) {
    return status_field(pid, "\nTracerPid:\t", 10) != 0;
}

/* It may have been detached since, or have become a program that our signal would kill. */
static bool can_be_summoned(long pid) {
    return pid && is_traced(pid) && status_field(pid, "\nSigCgt:\t", 16) & signal_bit(SIGSEGV);
}

static bool send_summons(long pid) {
    siginfo_t info = {.si_signo = SIGSEGV, .si_errno = MARK_SUMMONS, .si_code = SI_QUEUE};
    return sys(SYS_rt_sigqueueinfo, pid, SIGSEGV, &info) == 0;
}

bool notice_insist(struct notice notice) {
    _Atomic uint64_t *summoner = &journal_words[JOURNAL_WORD_SUMMONER];
    uint64_t own = sys(SYS_getpid);
    bool answered, sent = false;
    while (!(answered = notice_give(notice))) {
        uint64_t debuggee = journal_words[JOURNAL_WORD_DEBUGGEE], nobody = 0;
        bool refused = sent && *summoner != own;
        if (refused || debuggee == own || !can_be_summoned((long)debuggee))
            break;
        if (!sent && atomic_compare_exchange_strong(summoner, &nobody, own) &&
            !(sent = send_summons((long)debuggee)))
            break;
        sys(SYS_nanosleep, &(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    atomic_compare_exchange_strong(summoner, &own, 0);
    return answered;
}

void notice_relay_summons(void) {
    if (!notice_give((struct notice){.kind = NOTICE_SUMMONS}))
        journal_words[JOURNAL_WORD_SUMMONER] = 0;
}

static void ignore(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
}

void notice_trap_if_traced(void) {
    if (!is_traced(sys(SYS_getpid)))
        return;
    struct kernel_action previous = sys_action(SIGTRAP);
    sys_handle(SIGTRAP, ignore, 0, 0);
    signal_set mask = sys_signal_mask(SIG_UNBLOCK, signal_bit(SIGTRAP));
    sys(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), SIGTRAP);
    sys_signal_mask(SIG_SETMASK, mask);
    sys(SYS_rt_sigaction, SIGTRAP, &previous, NULL, sizeof(signal_set));
}
