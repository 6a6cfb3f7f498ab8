/* A use-after-free through realloc: a pointer into a buffer is kept while the buffer grows.
 *
 * Natively this works for as long as realloc happens to grow the buffer in place. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct buffer {
    char *bytes;
    size_t length;
};

static char *append(struct buffer *buffer, const char *text) {
    size_t added = strlen(text);
    char *bytes = realloc(buffer->bytes, buffer->length + added + 1); /* ALLOC */ /* FREE */
    if (bytes == NULL)
        abort();
    char *start = memcpy(bytes + buffer->length, text, added + 1);
    *buffer = (struct buffer){bytes, buffer->length + added};
    return start;
}

/* The fix: remember the offset of the length field, not its address. */
static void write_message(struct buffer *buffer, const char *body) {
    char *length_field = append(buffer, "?:");
    append(buffer, body);
    *length_field = (char)('0' + strlen(body)); /* USE */
}

int main(void) {
    struct buffer buffer = {0};
    write_message(&buffer, "hello");
    puts(buffer.bytes);
    free(buffer.bytes);
    return 0;
}
