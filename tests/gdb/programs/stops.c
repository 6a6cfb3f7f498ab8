/* Each kind of stop. The argument names one. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct account {
    long id;
    long balance;
    char name[16];
};

struct account *volatile remembered;
volatile long sink;

APART static struct account *open_account(long id) {
    struct account *account = malloc(sizeof *account); /* ALLOC */
    *account = (struct account){id, 100, "carol"};
    remembered = account;
    return account;
}

APART static void close_account(struct account *account) {
    free(account); /* FREE */
    sink++;
}

APART static void audit(struct account *account) {
    sink = account->balance; /* USE */
    remembered = account;
}

static void use_after_free(void) {
    struct account *account = open_account(1);
    close_account(account);
    for (int i = 0; i < 1234; i++)
        free(open_account(i));
    audit(account);
}

static void double_free(void) {
    struct account *account = open_account(1);
    close_account(account);
    free(account); /* AGAIN */
    sink++;
}

static void free_inside(void) {
    struct account *account = open_account(1);
    free(account->name); /* INSIDE */
    sink++;
}

static void free_stack(void) {
    long local[2];
    long *volatile pointer = local;
    free(pointer); /* STACK */
    sink++;
}

static void in_libc(void) {
    struct account *account = open_account(1);
    close_account(account);
    sink = (long)strlen(account->name); /* STRLEN */
}

static void in_kernel(void) {
    struct account *account = open_account(1);
    close_account(account);
    sink = access(account->name, F_OK); /* SYSCALL */
}

static void after_realloc(void) {
    struct account *account = open_account(1);
    remembered = realloc(account, 2 * sizeof *account); /* REALLOC */
    audit(account);
}

static void overrun(void) {
    struct account *account = open_account(1);
    ((volatile char *)account)[sizeof *account] = 0; /* OVERRUN */
    close_account(account);
}

static void *closer(void *account) {
    close_account(account);
    return NULL;
}

static pthread_barrier_t together;

static void *auditor(void *account) {
    pthread_barrier_wait(&together);
    audit(account);
    return NULL;
}

static void with_auditors(unsigned count) {
    pthread_t thread;
    struct account *account = open_account(1);
    pthread_create(&thread, NULL, closer, account);
    pthread_join(thread, NULL);
    pthread_barrier_init(&together, NULL, count);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&thread, NULL, auditor, account);
    pthread_join(thread, NULL);
}

static void threads(void) {
    with_auditors(1);
}

static void crowd(void) {
    with_auditors(4);
}

static void crash(void) {
    audit(remembered);
}

static sigjmp_buf recovery;

static void recover(int signal) {
    siglongjmp(recovery, signal);
}

static void own_handler(void) {
    volatile char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1))
        *page = 1;
    puts("recovered");
}

static void two_bugs(void) {
    use_after_free();
    double_free();
}

/* Steps that do not simply end at the next instruction. */
static void odd_steps(void) {
    void (**volatile callback)(void) = malloc(sizeof *callback);
    *callback = double_free;
    void *bytes = malloc(32);
    free(bytes);
    free(callback);
    __asm__ volatile("rep stosb" : "+D"(bytes), "+c"((size_t){32}) : "a"(0) : "memory");
    __asm__ volatile("call *(%0)" : : "r"(callback) : "memory");
    exit(0);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {
#define CASE(function) {#function, function}
        CASE(use_after_free), CASE(double_free), CASE(free_inside),   CASE(free_stack),
        CASE(in_libc),        CASE(in_kernel),   CASE(after_realloc), CASE(overrun),
        CASE(threads),        CASE(crowd),       CASE(crash),         CASE(own_handler),
        CASE(two_bugs),       CASE(odd_steps),
    };
    for (size_t i = 0; argc > 1 && i < sizeof CASES / sizeof *CASES; i++)
        if (strcmp(argv[1], CASES[i].name) == 0)
            CASES[i].run();
    puts("done");
    return 0;
}
