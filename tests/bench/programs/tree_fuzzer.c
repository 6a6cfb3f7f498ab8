/* A libFuzzer harness that parses nested lists, with an object for each list and each word. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct node {
    struct node *parent, *children, *next;
    char *word;
};

static struct node *add_child(struct node *parent) {
    struct node *child = calloc(1, sizeof *child);
    *child = (struct node){.parent = parent, .next = parent->children};
    return parent->children = child;
}

static void free_children(struct node *parent) {
    for (struct node *child = parent->children, *next; child; child = next) {
        next = child->next;
        free_children(child);
        free(child->word);
        free(child);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct node root = {0}, *list = &root;
    for (size_t at = 0, end; at < size; at = end + 1) {
        for (end = at; end < size && !strchr("() ", data[end]);)
            end++;
        if (end > at)
            add_child(list)->word = strndup((const char *)data + at, end - at);
        if (end < size && data[end] == '(')
            list = add_child(list);
        else if (end < size && data[end] == ')' && list->parent)
            list = list->parent;
    }
    free_children(&root);
    return 0;
}
