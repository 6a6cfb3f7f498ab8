/* A stream's buffer is freed too early, and libc hands it to the kernel in the call named. */
#include "../testing.h"

static char *dangling;

static FILE *with_buffer(FILE *stream) {
    dangling = malloc(KIB); /* ALLOC */
    CHECK(setvbuf(stream, dangling, _IOFBF, KIB) == 0);
    return stream;
}

static void free_buffer(void) {
    free(dangling); /* FREE */
}

static void write_out(const char *way) {
    FILE *stream = is(way, "pclose") ? popen("cat", "w") : tmpfile();
    fputs("hello", with_buffer(stream));
    if (is(way, "flushed"))
        fflush(stream);
    free_buffer();
    if (is(way, "fclose") || is(way, "flushed"))
        fclose(stream);
    else if (is(way, "pclose"))
        pclose(stream);
    else if (is(way, "fcloseall"))
        fcloseall();
    else if (is(way, "fflush-all"))
        fflush(NULL);
    else if (is(way, "fflush_unlocked"))
        fflush_unlocked(stream);
    else if (is(way, "rewind"))
        rewind(stream);
    else if (is(way, "fseek"))
        fseek(stream, 0, SEEK_SET);
    else if (is(way, "freopen"))
        freopen("/dev/null", "w", stream);
    else if (is(way, "setvbuf"))
        setvbuf(stream, NULL, _IONBF, 0);
    else if (is(way, "exit"))
        exit(0);
    _exit(0);
}

int main(int argc, char **argv) {
    if (!is(argv[1], "getc"))
        write_out(argv[1]);
    FILE *stream = with_buffer(fopen("/dev/zero", "r"));
    free_buffer();
    getc(stream);
    return 0;
}
