/* Calls that are given more room than their object has, or no terminator, and that need neither. */
#include "../testing.h"

#include <netinet/in.h>
#include <printf.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <wchar.h>

static char out[PAGE];

/* Without a terminator. */
static char *bytes(const char *text) {
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result) */
    return opaque(memcpy(malloc(strlen(text)), text, strlen(text)));
}

static void strings(void) {
    char *word = opaque(strdup("word")), *full = bytes("0123456789abcde,");
    CHECK(strnlen(word, 200) == 4 && strnlen(full, 16) == 16);
    CHECK(strncmp(word, "word", 200) == 0 && strncmp(full, "0123456789abcde,-", 16) == 0);
    CHECK(strcmp(full, "01x") < 0 && strcasecmp(full, "0123456789ABCDE") > 0);
    CHECK(memcmp(word, opaque("a much longer text"), 18) > 0);
    CHECK(memchr(word, 'r', 200) == word + 2 && strchr(full, ',') == full + 15);
    CHECK(strspn(full, "0123") == 4 && strcspn(full, "ab") == 10);
    CHECK(strpbrk(full, "ba") == full + 10 && strtol(full, NULL, 10) == 123456789);
    CHECK(memccpy(out, word, 0, 200) == out + 5 && strncpy(out, word, 200));
    CHECK(is(strncat(out, full, 16), "word0123456789abcde,") && is(strndup(word, 200), "word"));
    CHECK(is(strtok(full, ","), "0123456789abcde"));
    CHECK(memcpy(full + 16, word + 5, opaque(NULL) - opaque(NULL)) == full + 16);
    CHECK(wcsnlen(wcsdup(L"wide"), 200) == 4 && mbstowcs(malloc(8), "a", 200) == 1);
    CHECK(wcstombs(malloc(2), L"a", 200) == 1 && strxfrm(malloc(2), "a", 200) == 1);
}

static int print_pair(FILE *stream, const struct printf_info *info, const void *const *arguments) {
    return fprintf(stream, "%.*s", *(int *)arguments[1], *(char **)arguments[0]);
}

static int types_of_pair(const struct printf_info *info, size_t room, int *types, int *sizes) {
    if (room >= 2) {
        types[0] = PA_POINTER;
        types[1] = PA_INT;
    }
    return 2;
}

static void formats(void) {
    char *four = bytes("four"), *small = opaque(malloc(3));
    printf("%.4s %.*s %.0s %s\n", four, 4, four, four + 4, (char *)NULL);
    printf("%3$.*1$s %2$f %4$Lf\n", 4, 1.5, four, 2.5L);
    printf("%f %f %f %f %f %f %f %f %f %d %d %d %d %d %p %%s %s\n", 1., 2., 3., 4., 5., 6., 7., 8.,
           9., 1, 2, 3, 4, 5, NULL, "x");
    CHECK(snprintf(small, 3, "%d", 123456) == 6 && sprintf(small, "%d", 12) == 2);
    CHECK(sscanf("ab 1", "%200s %*d %s", small, four + 4) == 1 && is(small, "ab"));
    CHECK(register_printf_specifier('b', print_pair, types_of_pair) == 0);
    printf(opaque("%b %s\n"), four, 4, "after a conversion of the program's own");
#ifndef __OPTIMIZE__
    CHECK(snprintf(small, 200, "%d", 12) == 2);
#endif
}

/* Objects that end with their page have no canary after them, and no room either. */
static void generous_reads(size_t size) {
    char *buffer = opaque(malloc(size));
    int file = memfd_create("data", 0), pair[2];
    CHECK(ftruncate(file, size) == 0 && pwrite(file, "z", 1, size - 1) == 1);
    CHECK(read(file, buffer, size + PAGE) == (ssize_t)size && buffer[size - 1] == 'z');
    CHECK(read(file, buffer + size, 1) == 0);
    CHECK(preadv(file, &(struct iovec){buffer, size + PAGE}, 1, 0) == (ssize_t)size);
    CHECK(lseek(file, 0, SEEK_SET) == 0);
    CHECK(fread(buffer, 1, size + 100, fdopen(file, "r")) == size);
    CHECK(fgets(buffer, size + 100, fmemopen("a\n", 2, "r")));
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0 && send(pair[0], out, PAGE, 0) == PAGE);
    CHECK(recv(pair[1], buffer, 3, MSG_TRUNC) == PAGE);
    CHECK(recv(pair[1], buffer, size + 1, MSG_DONTWAIT) == -1 && errno == EAGAIN);
}

static void system_calls(void) {
    socklen_t length = 2;
    CHECK(getsockname(socket(AF_INET, SOCK_STREAM, 0), malloc(2), &length) == 0 && length > 2);
    CHECK(chdir("/") == 0 && getcwd(opaque(malloc(2)), 200));
    CHECK(writev(STDOUT_FILENO, (struct iovec *)opaque((void *)8), 1) == -1 && errno == EFAULT);
    CHECK(write(STDOUT_FILENO, malloc(0), 0) == 0);
}

int main(void) {
    strings();
    formats();
    generous_reads(3);
    generous_reads(32);
    generous_reads((size_t)64 * PAGE);
    system_calls();
    return 0;
}
