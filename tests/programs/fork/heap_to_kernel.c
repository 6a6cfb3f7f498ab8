/* The child's first use of its heap is by the kernel, which raises no fault. */
#include "ways.h"

static char *message;

static int child_body(void *unused) {
    return write(STDOUT_FILENO, message, 6) != 6;
}

int main(int argc, char **argv) {
    message = strdup("hello\n");
    return status_of(start_child(argv[1], child_body));
}
