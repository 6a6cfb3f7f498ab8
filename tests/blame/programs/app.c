/* Commits the bugs that its arguments name. All of them pass through text.c. */
#include "text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct text *title, *footer;

static void login(void) {
    struct text *user = text_make();
    text_drop(user);   /* LOGIN-FREE */
    text_length(user); /* LOGIN-USE */
    text_is_empty(user);
}

static void logout(void) {
    struct text *token = text_make();
    text_drop(token);
    text_length(token);
}

static void measure_last(struct text *text, void (*finish)(struct text *)) {
    finish(text);
    text_length(text);
}

static void finish_directly(struct text *text) {
    free(text);
}

static void one_caller(void) {
    measure_last(text_make(), text_drop);
}

static void other_caller(void) {
    measure_last(calloc(1, 64), finish_directly);
}

static void first_twin(int first) {
    struct text *text = text_make();
    if (first) {
        text_drop(text);
    } else {
        text_is_empty(text);
        text_drop(text);
    }
    text_length(text);
}

static void twins(void) {
    first_twin(1);
    first_twin(0);
}

static void let_go_twice(void) {
    struct text *text = text_make();
    for (int i = 0; i < 2; i++)
        text_let_go(text);
}

static void let_go_thrice(void) {
    struct text *text = text_make();
    for (int i = 0; i < 3; i++)
        text_let_go(text);
}

static void work(void) {
    text_drop(title);
    text_drop(footer);
}

static void report(void) {
    text_length(title);
    text_length(footer);
}

static void bystander(void) {
    title = text_make();
    footer = text_make();
    work();
    report();
}

static void *drop_title(void *unused) {
    text_drop(title);
    return unused;
}

static void *drop_footer(void *unused) {
    text_drop(footer);
    return unused;
}

static void in_thread(void *(*function)(void *), struct text **text) {
    pthread_t thread;
    *text = text_make();
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
    text_length(*text);
}

static void threads(void) {
    in_thread(drop_title, &title);
    in_thread(drop_footer, &footer);
}

static void lose_name(void) {
    text_length(text_make());
}

static void lose_address(void) {
    struct text *address = text_make();
    text_length(address);
}

static void leaks(void) {
    lose_name();
    lose_name();
    lose_address();
    volatile char wipe[4096];
    for (size_t i = 0; i < sizeof wipe; i++)
        wipe[i] = 0;
}

static const struct {
    const char *name;
    void (*run)(void);
} STEPS[] = {
    {"login", login},          {"logout", logout},       {"one", one_caller},
    {"other", other_caller},   {"twins", twins},         {"twice", let_go_twice},
    {"thrice", let_go_thrice}, {"bystander", bystander}, {"threads", threads},
    {"leaks", leaks},
};

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        for (size_t step = 0; step < sizeof STEPS / sizeof *STEPS; step++)
            if (strcmp(argv[i], STEPS[step].name) == 0)
                STEPS[step].run();
    return 0;
}
