/* echo_server ADDRESS PORT: sends each client's bytes back, and closes when the client has. */
#include <netdb.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 16384
};

static void *serve(void *argument) {
    int client = (int)(intptr_t)argument;
    char *buffer = malloc(BUFFER_BYTES);

    for (ssize_t got; (got = read(client, buffer, BUFFER_BYTES)) > 0;)
        if (write(client, buffer, got) != got)
            break;
    free(buffer);
    close(client);
    return NULL;
}

int main(int argc, char **argv) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *address = NULL;

    if (getaddrinfo(argv[1], argv[2], &hints, &address) != 0)
        return 1;
    int server = socket(address->ai_family, SOCK_STREAM, 0);
    /* A short backlog, so that some connections have to be tried again. */
    if (bind(server, address->ai_addr, address->ai_addrlen) != 0 || listen(server, 2) != 0)
        return 1;
    for (;;) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, (void *)(intptr_t)accept(server, NULL, NULL));
        pthread_detach(thread);
    }
}
