/* What the CLI wants run, and as whom. */
#pragma once

#include <signal.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

struct words {
    char **list; /* ends in NULL */
    size_t count;
};

struct job {
    char *executable;
    char *directory;
    struct words arguments;
    struct words environment;
    uid_t user;
    gid_t group;
    gid_t *extra_groups;
    size_t extra_group_count;
    mode_t umask;
    struct rlimit limits[RLIM_NLIMITS];
    sigset_t ignored;
};

/* Reads messages up to START, and sets the machine up as they say. Shares come first. */
void job_receive(struct job *job);

/* Starts the program in a process group of its own. */
pid_t job_start(const struct job *job);
