/* A library whose every call goes through helpers of its own. */
#include "text.h"

#include <stdlib.h>

struct text {
    long length;
    int references;
};

static void *checked_allocate(size_t size) {
    void *block = calloc(1, size);
    if (!block)
        abort();
    return block;
}

static struct text *raw_make(void) {
    return checked_allocate(sizeof(struct text));
}

static void raw_drop(struct text *text) {
    free(text);
}

static long raw_length(const struct text *text) {
    return text->length;
}

struct text *text_make(void) {
    struct text *text = raw_make();
    text->references = 1;
    return text;
}

void text_drop(struct text *text) {
    raw_drop(text);
}

void text_let_go(struct text *text) {
    int left = text->references - 1;
    if (left == 0)
        raw_drop(text);
}

long text_length(const struct text *text) {
    return raw_length(text);
}

int text_is_empty(const struct text *text) {
    return text->length == 0;
}
