/* Objects that libc allocates for the program, or takes from it, pass both ways. */
#include "../testing.h"

#include <dirent.h>
#include <execinfo.h>
#include <iconv.h>
#include <locale.h>
#include <netdb.h>
#include <pwd.h>
#include <regex.h>

static void use_streams(void) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%50000d\n", 1);
    fclose(stream);

    size_t capacity = 4;
    char *line = malloc(capacity);
    stream = fmemopen(text, size, "r");
    printf("%zd\n", getline(&line, &capacity, stream));
    fclose(stream);
    free(line);
    free(text);
}

static void use_files(void) {
    struct dirent **entries = NULL;
    int count = scandir("/etc", &entries, NULL, alphasort);
    CHECK(count > 0);
    while (count-- > 0) {
        free(entries[count]);
    }
    free(entries);
    free(opaque(realpath(".", NULL)));
    free(opaque(getcwd(NULL, 0)));
}

/* These load modules behind the program's back. */
static void use_modules(void) {
    CHECK(setlocale(LC_ALL, "C.UTF-8") != NULL);
    puts(getpwuid(0)->pw_name);
    CHECK(iconv_close(iconv_open("UTF-16", "ISO-8859-2")) == 0);

    void *frames[8];
    int depth = backtrace(frames, COUNT(frames));
    CHECK(depth > 2);
    free(backtrace_symbols(frames, depth));
}

static void use_parsers(void) {
    struct addrinfo *address = NULL;
    struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
    CHECK(getaddrinfo("127.0.0.1", "80", &numeric, &address) == 0);
    freeaddrinfo(address);

    regex_t pattern;
    CHECK(regcomp(&pattern, "^(a|b)+c{2,3}$", REG_EXTENDED) == 0);
    printf("%d\n", regexec(&pattern, "ababcc", 0, NULL, 0));
    regfree(&pattern);
}

int main(void) {
    use_streams();
    use_files();
    use_modules();
    use_parsers();
    return 0;
}
