/* The lock, as a signal handler sees it. A test starts with it held. */
#include "os/lock.h"
#include "unit.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static _Atomic bool is_waiting, has_looked, seemed_held, has_entered;
static _Atomic int raised;

static void enter(int signal) {
    (void)signal;
    seemed_held = runtime_lock_is_held();
    has_looked = true;
    runtime_lock();
    has_entered = true;
    runtime_unlock();
}

static void *wait_for_lock(void *unused) {
    is_waiting = true;
    runtime_lock();
    runtime_unlock();
    return unused;
}

TEST(a_handler_on_a_thread_that_waits_for_the_lock_waits_too) {
    pthread_t waiter;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = enter}, NULL);
    EXPECT(pthread_create(&waiter, NULL, wait_for_lock, NULL) == 0);
    while (!is_waiting)
        usleep(1000);
    usleep(20000);
    pthread_kill(waiter, SIGUSR1);
    while (!has_looked)
        usleep(1000);
    usleep(20000);
    EXPECT(!seemed_held && !has_entered);
    runtime_unlock();
    EXPECT(pthread_join(waiter, NULL) == 0 && has_entered);
}

static void count(int signal) {
    (void)signal;
    raised += !runtime_lock_is_held();
}

TEST(a_signal_that_was_put_off_arrives_when_the_lock_is_dropped_for_good) {
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = count}, NULL);
    runtime_lock();
    runtime_raise_at_unlock(SIGUSR2);
    runtime_unlock();
    EXPECT(raised == 0 && runtime_lock_is_held() && !runtime_try_lock());
    runtime_unlock();
    EXPECT(raised == 1 && !runtime_lock_is_held());
}
