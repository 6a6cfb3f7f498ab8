/* The kernel finds a futex by its address or its page, and heap objects must serve for both. */
#include "../fork/check_fork.h"

#include <semaphore.h>

struct meeting {
    pthread_mutex_t robust;
    sem_t private_turn;
    sem_t shared_turn;
};

static void *guest(void *argument) {
    struct meeting *meeting = argument;
    pthread_mutex_lock(&meeting->robust);
    for (int i = 0; i < 10; i++) {
        CHECK(sem_wait(&meeting->shared_turn) == 0);
        sem_post(&meeting->private_turn);
    }
    return NULL;
}

int main(void) {
    struct meeting *meeting = malloc(sizeof *meeting);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&meeting->robust, &attributes);
    sem_init(&meeting->private_turn, 0, 0);
    sem_init(&meeting->shared_turn, 1, 0);

    pthread_t thread = start_thread(guest, meeting);
    for (int i = 0; i < 10; i++) {
        check_fork();
        sem_post(&meeting->shared_turn);
        CHECK(sem_wait(&meeting->private_turn) == 0);
    }
    CHECK(pthread_mutex_lock(&meeting->robust) == EOWNERDEAD);
    join(thread);
    return 0;
}
