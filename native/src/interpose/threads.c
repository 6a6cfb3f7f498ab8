/* Numbers threads in the order of their creation, and sets each up before the program's code runs
 * in it. */
#include "os/disposition.h"
#include "os/symbols.h"
#include "os/thread_table.h"
#include "process/allocator.h"
#include "run/coverage.h"
#include "scan/reclaim_mappings.h"

#include <pthread.h>

enum {
    /* Threads that have been created and have not started yet. Further ones are set up at their
     * first allocation. */
    MAX_LAUNCHES = 256
};

/* In our own data, where the reclaimer sees the argument. */
static struct launch {
    atomic_flag taken;
    uint32_t number;
    signal_set believed_blocked;
    void *(*function)(void *);
    void *argument;
    char name[THREAD_NAME_BYTES];
} launches[MAX_LAUNCHES];

static struct launch *take_launch(void) {
    for (size_t i = 0; i < MAX_LAUNCHES; i++)
        if (!atomic_flag_test_and_set(&launches[i].taken))
            return &launches[i];
    return NULL;
}

static void put_back(struct launch *launch) {
    launch->argument = NULL;
    atomic_flag_clear(&launch->taken);
}

static void *start_thread(void *argument) {
    struct launch *launch = argument;
    void *(*function)(void *) = launch->function;
    argument = launch->argument;
    self.number = launch->number;
    believed_blocked = launch->believed_blocked;
    object_enter_thread();
    thread_table_enter(launch->name);
    put_back(launch);
    return function(argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument) {
    object_enter_thread();
    struct launch *launch = runtime_is_checking ? take_launch() : NULL;
    if (!launch)
        return NEXT(pthread_create)(thread, attributes, function, argument);
    launch->number = thread_next_number();
    launch->believed_blocked = believed_blocked;
    launch->function = function;
    launch->argument = argument;
    thread_table_read_name(launch->name);
    int error = NEXT(pthread_create)(thread, attributes, start_thread, launch);
    if (error == EAGAIN && mappings_yield_to_program())
        error = NEXT(pthread_create)(thread, attributes, start_thread, launch);
    if (error)
        put_back(launch);
    return error;
}
