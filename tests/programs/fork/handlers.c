/* Fork handlers allocate and write to the heap; they are registered before any constructor runs. */
#include "../testing.h"

static char *state;
static char *note;

static void prepare(void) {
    strcpy(state, "prepared");
    note = strdup("from prepare");
}

static void in_parent(void) {
    strcat(state, " parent");
}

static void in_child(void) {
    strcat(state, " child");
    churn(10, 24);
}

static void register_handlers(void) {
    pthread_atfork(prepare, in_parent, in_child);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const earliest)(void) = register_handlers;

int main(void) {
    state = malloc(100);
    pid_t child = fork();
    if (child != 0) {
        CHECK(status_of(child) == 0);
    }
    printf("%s, %s\n", state, note);
    free(note);
    return 0;
}
