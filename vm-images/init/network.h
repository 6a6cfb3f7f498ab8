/* The guest's loopback, and its way out through QEMU's user-mode network. */
#pragma once

#include <stdint.h>

/* Call after filesystem_enter. */
void network_init(void);

/* A non-blocking socket to a server on the guest's loopback, or -1 if none accepts just now. */
int network_connect(uint16_t port);
