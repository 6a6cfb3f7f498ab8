/* One bug of each kind, two of them on the same object and one of them hit five times. */
#include "../testing.h"

static void read_it(char *object) {
    READ(object + 1);
}

static void write_it(char *object) {
    WRITE(object + 2);
}

static void free_it_again(char *object) {
    free(object);
}

static void send_it(char *object) {
    write(memfd_create("sink", 0), object, 8);
}

static void free_a_global(void) {
    static char global[8];
    free(opaque(global));
}

static void overrun(void) {
    char *object = opaque(malloc(10));
    object[10] = '\0';
    free(opaque(object));
}

int main(void) {
    char *object = filled(24, 'o');
    free(opaque(object));
    for (int i = 0; i < 5; i++) {
        read_it(object);
    }
    write_it(object);
    send_it(object);
    free_it_again(object);
    free_a_global();
    overrun();
    puts("reached the end");
    return 0;
}
