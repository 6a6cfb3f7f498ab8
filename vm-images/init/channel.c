#include "channel.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "fail.h"

enum {
    RETRY_MICROSECONDS = 1000,
    /* The driver needs contiguous memory for each write, and this kernel cannot compact. */
    LARGEST_WRITE = 8192,
};

static int port = -1;

int channel_open(void) {
    /* The kernel adds ports in the background. The CLI's watchdog bounds the wait. */
    while (port < 0) {
        glob_t found;
        if (glob("/dev/vport*", 0, NULL, &found) == 0)
            port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
        globfree(&found);
        if (port < 0)
            usleep(RETRY_MICROSECONDS);
    }
    return port;
}

static void write_all(const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(port, bytes, MIN(length, LARGEST_WRITE));
        need(written > 0, "writing to the host");
        bytes += written;
        length -= (size_t)written;
    }
}

void channel_send(enum message_kind kind, int64_t number, const void *bytes, size_t length) {
    struct {
        struct message_header header;
        char start[LARGEST_WRITE - sizeof(struct message_header)];
    } first;
    size_t start_length = MIN(length, sizeof first.start);

    first.header = (struct message_header){kind, (uint32_t)length, number};
    if (length > 0)
        memcpy(first.start, bytes, start_length);
    write_all((const char *)&first, sizeof first.header + start_length);
    if (length > start_length)
        write_all((const char *)bytes + start_length, length - start_length);
}

static void read_all(char *bytes, size_t length) {
    while (length > 0) {
        ssize_t got = read(port, bytes, length);
        if (got <= 0)
            stop_machine();
        bytes += got;
        length -= (size_t)got;
    }
}

struct message channel_receive(void) {
    static char *buffer;
    static size_t capacity;
    struct message_header header;

    read_all((char *)&header, sizeof header);
    if (header.length >= capacity) {
        capacity = (size_t)header.length + 1;
        buffer = grow(buffer, capacity, 1);
    }
    read_all(buffer, header.length);
    buffer[header.length] = '\0';
    return (struct message){header.kind, header.number, header.length, buffer};
}
