/* One freed object with a holder of each kind, among as many live objects as the argument says. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

struct user {
    long id;
    char name[16];
};

struct link {
    struct link *next;
    long key;
    struct user *user;
};

struct cache {
    long hits;
    struct {
        long age;
        struct user *user;
    } slots[4];
};

struct user *volatile current;
volatile struct {
    long count;
    struct user *recent[3];
} table;
char *volatile name_cursor;
__thread struct user *volatile per_thread;
struct cache *cache;
struct link *links;
struct user **everyone;
struct user *volatile *mapped;
struct user *survivor;
volatile long sink;

static pthread_barrier_t started;

APART static void *xmalloc(size_t size) {
    void *object = calloc(1, size);
    if (!object)
        abort();
    return object;
}

APART static void add_link(long key, struct user *user) {
    struct link *link = xmalloc(sizeof *link); /* LINK */
    *link = (struct link){links, key, user};
    links = link;
}

static void *waiter(void *argument) {
    struct user *volatile borrowed = argument;
    pthread_barrier_wait(&started);
    pause();
    return borrowed;
}

APART static void spread(struct user *user, long count) {
    pthread_t thread;
    current = table.recent[1] = per_thread = user;
    name_cursor = user->name;
    cache = xmalloc(sizeof *cache); /* CACHE */
    cache->slots[2].user = user;
    everyone = calloc(100000, sizeof(struct user *)); /* LARGE */
    everyone[77777] = user;
    mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapped[5] = user;
    for (long key = 0; key < count; key++)
        add_link(key, key == count / 2 ? user : survivor);
    /* A freed object holds nothing. */
    struct link *volatile gone = xmalloc(sizeof *gone);
    gone->user = user;
    free(gone);
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, waiter, user);
    pthread_barrier_wait(&started);
}

APART static void greet(struct user *guest) {
    sink = guest->id; /* USE */
    current = guest;
}

int main(int argc, char **argv) {
    survivor = malloc(sizeof *survivor); /* SURVIVOR */
    *survivor = (struct user){42, "survivor"};
    struct user *user = malloc(sizeof *user); /* ALLOC */
    spread(user, argc > 1 ? atol(argv[1]) : 50);
    free(user); /* FREE */
    if (argc > 2 && argv[2][0] == 'a')
        abort();
    if (argc > 2) {
        printf("%d\n", getpid());
        fflush(stdout);
        getchar();
    }
    greet(current);
    return 0;
}
