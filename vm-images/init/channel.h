/* The port to the CLI. Calls block; that is safe because the CLI always reads. */
#pragma once

#include <stddef.h>

#include "protocol.h"

struct message {
    enum message_kind kind;
    int64_t number;
    size_t length;
    char *bytes; /* with a NUL added; valid until the next message */
};

/* Waits for the port, and returns its descriptor. */
int channel_open(void);

void channel_send(enum message_kind kind, int64_t number, const void *bytes, size_t length);

/* Stops the machine if the CLI has gone. */
struct message channel_receive(void);
