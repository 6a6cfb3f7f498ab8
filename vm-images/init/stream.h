/* Streams: each joins descriptors here to descriptors on the host, and never blocks on them. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

#include "channel.h"

/* Takes over both descriptors; either may be -1. What `source` gives goes to the host, and what
 * the host sends goes to `sink`. */
void stream_open(int64_t number, int source, int sink);

/* Opens a stream to a loopback port, as soon as a server listens there. */
void stream_connect(int64_t number, uint16_t port);

/* Acts on a DATA, END, CREDIT or BROKEN message. */
void stream_receive(const struct message *message);

/* Waits for one of `others` or a stream, and serves the streams that are ready. */
void streams_poll(struct pollfd *others, size_t count, int milliseconds);

/* From now on, a source with nothing to give has ended. For when the program is gone. */
void streams_drain(void);

/* Whether every source has ended. */
bool streams_drained(void);
