#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clock.h"
#include "fail.h"
#include "network.h"

enum {
    /* A client can connect while the guest still boots, so it waits this long for a server. */
    CONNECT_MILLISECONDS = 60000,
    CONNECT_RETRY_MILLISECONDS = 50,
};

struct stream {
    int64_t number;
    int source;
    int sink;
    size_t credit;  /* bytes that the host has room for */
    char *pending;  /* from the host, not yet taken by the sink */
    size_t waiting; /* bytes in `pending` */
    bool ended;     /* nothing follows `pending` */
    uint16_t port;  /* while connecting; otherwise 0 */
    int64_t retry_at;
    int64_t give_up_at;
};

static struct stream *streams;
static size_t stream_count;
static bool draining;

static int non_blocking(int fd) {
    need(fd < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) == 0, "fcntl");
    return fd;
}

void stream_open(int64_t number, int source, int sink) {
    streams = grow(streams, stream_count, sizeof *streams);
    streams[stream_count++] = (struct stream){
        .number = number,
        .source = non_blocking(source),
        .sink = non_blocking(sink),
        .credit = PROTOCOL_WINDOW,
    };
}

void stream_connect(int64_t number, uint16_t port) {
    stream_open(number, -1, -1);
    streams[stream_count - 1].port = port;
    streams[stream_count - 1].give_up_at = now_milliseconds() + CONNECT_MILLISECONDS;
}

static void close_source(struct stream *stream) {
    if (stream->source >= 0)
        close(stream->source);
    stream->source = -1;
}

static void close_sink(struct stream *stream) {
    /* A socket's source is a second descriptor, which would keep it open. */
    shutdown(stream->sink, SHUT_WR);
    close(stream->sink);
    stream->sink = -1;
}

static void try_connect(struct stream *stream) {
    int64_t now = now_milliseconds();

    if (now < stream->retry_at && !draining)
        return;
    stream->retry_at = now + CONNECT_RETRY_MILLISECONDS;
    stream->source = network_connect(stream->port);
    if (stream->source >= 0) {
        stream->sink = fcntl(stream->source, F_DUPFD_CLOEXEC, 0);
        stream->port = 0;
    } else if (now >= stream->give_up_at || draining) {
        channel_send(MESSAGE_END, stream->number, NULL, 0);
        channel_send(MESSAGE_BROKEN, stream->number, NULL, 0);
        stream->port = 0;
    }
}

static void read_source(struct stream *stream) {
    static char buffer[PROTOCOL_CHUNK];
    ssize_t got = read(stream->source, buffer, MIN(sizeof buffer, stream->credit));

    if (got > 0) {
        stream->credit -= (size_t)got;
        channel_send(MESSAGE_DATA, stream->number, buffer, (size_t)got);
    } else if (got == 0 || errno != EAGAIN || draining) {
        channel_send(MESSAGE_END, stream->number, NULL, 0);
        close_source(stream);
    }
}

static void write_sink(struct stream *stream) {
    ssize_t written = stream->waiting ? write(stream->sink, stream->pending, stream->waiting) : 0;

    if (written > 0) {
        uint32_t credit = (uint32_t)written;
        stream->waiting -= credit;
        memmove(stream->pending, stream->pending + credit, stream->waiting);
        channel_send(MESSAGE_CREDIT, stream->number, &credit, sizeof credit);
    }
    if (written < 0 && errno != EAGAIN) {
        channel_send(MESSAGE_BROKEN, stream->number, NULL, 0);
        close_sink(stream);
    } else if (stream->ended && stream->waiting == 0) {
        close_sink(stream);
    }
}

static void keep(struct stream *stream, const struct message *data) {
    if (stream->sink < 0 && !stream->port)
        return;
    stream->pending = grow(stream->pending, stream->waiting + data->length, 1);
    memcpy(stream->pending + stream->waiting, data->bytes, data->length);
    stream->waiting += data->length;
}

void stream_receive(const struct message *message) {
    struct stream *stream = NULL;
    uint32_t credit = 0;

    for (size_t i = 0; i < stream_count && !stream; i++)
        stream = streams[i].number == message->number ? &streams[i] : NULL;
    if (!stream)
        return;

    if (message->kind == MESSAGE_DATA) {
        keep(stream, message);
    } else if (message->kind == MESSAGE_END) {
        stream->ended = true;
    } else if (message->kind == MESSAGE_CREDIT) {
        memcpy(&credit, message->bytes, sizeof credit);
        stream->credit += credit;
    } else {
        close_source(stream);
    }
}

static void forget_closed(void) {
    size_t kept = 0;

    for (size_t i = 0; i < stream_count; i++) {
        if (streams[i].source >= 0 || streams[i].sink >= 0 || streams[i].port)
            streams[kept++] = streams[i];
        else
            free(streams[i].pending);
    }
    stream_count = kept;
}

/* Fills in the stream's two entries, and returns how long the wait may be. */
static int prepare(struct stream *stream, struct pollfd pair[2], int milliseconds) {
    if (stream->port)
        try_connect(stream);
    pair[0] = (struct pollfd){stream->credit ? stream->source : -1, POLLIN, 0};
    pair[1] = (struct pollfd){stream->waiting || stream->ended ? stream->sink : -1, POLLOUT, 0};
    if (draining && pair[0].fd >= 0)
        return 0;
    return stream->port ? MIN(milliseconds, CONNECT_RETRY_MILLISECONDS) : milliseconds;
}

void streams_poll(struct pollfd *others, size_t count, int milliseconds) {
    size_t total = count + 2 * stream_count;
    struct pollfd *fds = grow(NULL, total, sizeof *fds);

    memcpy(fds, others, count * sizeof *fds);
    for (size_t i = 0; i < stream_count; i++)
        milliseconds = prepare(&streams[i], &fds[count + 2 * i], milliseconds);
    need(poll(fds, total, milliseconds) >= 0 || errno == EINTR, "poll");

    for (size_t i = 0; i < stream_count; i++) {
        const struct pollfd *pair = &fds[count + 2 * i];
        if (pair[0].revents || (draining && pair[0].fd >= 0))
            read_source(&streams[i]);
        if (pair[1].revents)
            write_sink(&streams[i]);
    }
    memcpy(others, fds, count * sizeof *fds);
    free(fds);
    forget_closed();
}

void streams_drain(void) {
    draining = true;
}

bool streams_drained(void) {
    for (size_t i = 0; i < stream_count; i++)
        if (streams[i].source >= 0)
            return false;
    return true;
}
