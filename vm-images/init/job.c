#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channel.h"
#include "clock.h"
#include "descriptors.h"
#include "fail.h"
#include "filesystem.h"
#include "journal.h"
#include "network.h"
#include "stream.h"
#include "system.h"

enum {
    EXIT_NOT_STARTED = 127
};

static char *text_of(const struct message *message) {
    char *text = strdup(message->bytes);

    need(text != NULL, "strdup");
    return text;
}

static void append(struct words *words, const struct message *message) {
    words->list = grow(words->list, words->count, sizeof *words->list);
    words->list[words->count++] = text_of(message);
}

static void set_clock(int64_t nanoseconds) {
    const int64_t second = (int64_t)MILLISECONDS_PER_SECOND * NANOSECONDS_PER_MILLISECOND;
    struct timespec time = {nanoseconds / second, nanoseconds % second};

    need(clock_settime(CLOCK_REALTIME, &time) == 0, "setting the clock");
}

static void apply(struct job *job, const struct message *message) {
    switch (message->kind) {
    case MESSAGE_EXECUTABLE:
        job->executable = text_of(message);
        break;
    case MESSAGE_DIRECTORY:
        job->directory = text_of(message);
        break;
    case MESSAGE_ARGUMENT:
        append(&job->arguments, message);
        break;
    case MESSAGE_VARIABLE:
        append(&job->environment, message);
        break;
    case MESSAGE_USER:
        job->user = (uid_t)message->number;
        break;
    case MESSAGE_GROUP:
        job->group = (gid_t)message->number;
        break;
    case MESSAGE_EXTRA_GROUP:
        job->extra_groups = grow(job->extra_groups, job->extra_group_count, sizeof(gid_t));
        job->extra_groups[job->extra_group_count++] = (gid_t)message->number;
        break;
    case MESSAGE_UMASK:
        job->umask = (mode_t)message->number;
        break;
    case MESSAGE_LIMIT:
        memcpy(&job->limits[message->number], message->bytes, sizeof(struct rlimit));
        break;
    case MESSAGE_IGNORE:
        sigaddset(&job->ignored, (int)message->number);
        break;
    case MESSAGE_HOSTNAME:
        need(sethostname(message->bytes, message->length) == 0, "setting the host name");
        break;
    case MESSAGE_SETTING:
        system_set(message->bytes, strchr(message->bytes, '\0') + 1);
        break;
    case MESSAGE_NEW_JOURNAL:
        journal_create((size_t)message->number, message->bytes, message->length);
        break;
    case MESSAGE_DATA:
    case MESSAGE_END:
        stream_receive(message);
        break;
    default:
        descriptors_receive(message, job->user);
    }
}

static struct message receive_shares(void) {
    struct message message = channel_receive();

    if (message.kind == MESSAGE_CLOCK) {
        set_clock(message.number);
        message = channel_receive();
    }
    for (; message.kind == MESSAGE_SHARE; message = channel_receive())
        filesystem_share((int)message.number, message.bytes, strchr(message.bytes, '\0') + 1);
    return message;
}

void job_receive(struct job *job) {
    struct message message = receive_shares();

    filesystem_enter();
    network_init();
    *job = (struct job){.environment.list = grow(NULL, 0, sizeof(char *))};
    sigemptyset(&job->ignored);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &job->limits[resource]);
    for (; message.kind != MESSAGE_START; message = channel_receive())
        apply(job, &message);
    need(job->directory && chdir(job->directory) == 0, "entering the working directory");
}

/* Returns only if it fails. */
static void become_program(const struct job *job) {
    sigset_t none;

    setpgid(0, 0);
    system_drop_favours();
    descriptors_install();
    umask(job->umask);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        setrlimit(resource, &job->limits[resource]);
    if (setgroups(job->extra_group_count, job->extra_groups) != 0 || setgid(job->group) != 0 ||
        setuid(job->user) != 0)
        return;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&job->ignored, number) == 1)
            (void)signal(number, SIG_IGN);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    environ = job->environment.list;
    execvp(job->executable, job->arguments.list);
}

pid_t job_start(const struct job *job) {
    int failure[2];
    int error = 0;

    need(pipe2(failure, O_CLOEXEC) == 0, "pipe");
    failure[1] = descriptor_out_of_the_way(failure[1]);
    pid_t program = fork();
    need(program >= 0, "fork");
    if (program == 0) {
        become_program(job);
        error = errno;
        _exit(write(failure[1], &error, sizeof error) > 0 ? EXIT_NOT_STARTED : EXIT_FAILURE);
    }
    close(failure[1]);
    descriptors_release();
    if (read(failure[0], &error, sizeof error) > 0)
        channel_send(MESSAGE_UNSTARTED, error, NULL, 0);
    close(failure[0]);
    return program;
}
