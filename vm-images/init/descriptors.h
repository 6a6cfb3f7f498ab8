/* The program's descriptors and its terminal. Call after filesystem_enter. */
#pragma once

#include <sys/types.h>

#include "channel.h"

/* Acts on a TERMINAL, WINDOW, FD_* or INPUT_FILE message. What it opens belongs to `user`. */
void descriptors_receive(const struct message *message, uid_t user);

/* In the program's process: installs them, closes all others at exec, and takes the terminal. */
void descriptors_install(void);

/* In ours, once the program has started: lets go of its ends of the pipes. */
void descriptors_release(void);

/* Tells the CLI how far the input file was read. */
void descriptors_finish(void);

/* A copy of `fd` that descriptors_install will not overwrite. Closes `fd`. */
int descriptor_out_of_the_way(int fd);
