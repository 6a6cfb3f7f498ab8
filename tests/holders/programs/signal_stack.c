/* Two threads with alternate signal stacks, as Rust's and Python's faulthandler set them. With an
 * argument, the use is in a handler that runs on one. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STACK_BYTES = 1 << 16
};

struct cache {
    long hits;
    int *entry;
};

static struct cache *cache;
static pthread_barrier_t started;
volatile int sink;

static void *wait_with(void *entry) {
    sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL);
    pthread_barrier_wait(&started);
    /* In a register, which the signal that stops this thread saves. */
    for (;;)
        __asm__ volatile("syscall" : : "a"(34), "b"(entry) : "rcx", "r11");
    return NULL;
}

static void use(int signal) {
    int *volatile in_handler = cache->entry;
    sink = *in_handler + signal;
}

int main(int argc, char **argv) {
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
    cache = malloc(sizeof *cache); /* CACHE */
    cache->entry = malloc(sizeof *cache->entry);
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, wait_with, cache->entry);
    pthread_barrier_wait(&started);
    free(cache->entry);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = use, .sa_flags = SA_ONSTACK}, NULL);
    if (argc > 1 && argv[1])
        raise(SIGUSR1);
    use(0);
}
