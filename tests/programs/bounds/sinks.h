/* Ways to touch `n` bytes from `p` on, for catalogue.cpp. Each touches just those bytes. */
#pragma once

#include "../testing.h"

#include <locale.h>
#include <stdarg.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <wchar.h>

enum {
    MOST = 140000,
    WIDE = sizeof(wchar_t)
};

static char out[MOST], letters[MOST];
static wchar_t wide_out[MOST], wide_letters[MOST];
static volatile long kept;
static int zeros, file, sockets[2];
static FILE *discarded, *discarded_wide;

static void open_sinks() {
    zeros = open("/dev/zero", O_RDONLY);
    file = memfd_create("sink", 0);
    discarded = fopen("/dev/null", "w");
    discarded_wide = fopen("/dev/null", "w");
    CHECK(zeros >= 0 && file >= 0 && discarded && discarded_wide);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) == 0);
    memset(letters, 'x', MOST - 1);
    wmemset(wide_letters, L'x', MOST - 1);
}

/* A string of `n` bytes, with its terminator. */
static char *text(size_t n) {
    return opaque(letters + MOST - n);
}

static wchar_t *wide_text(size_t n) {
    return (wchar_t *)opaque(wide_letters + MOST - n / WIDE);
}

/* A stream of `n` - 1 letters. */
static FILE *stream_of(size_t n) {
    static FILE *stream;
    if (stream)
        fclose(stream);
    return stream = fmemopen(text(n), n - 1, "r");
}

static int sender() {
    while (recv(sockets[1], out, MOST, 0) > 0)
        continue;
    return sockets[0];
}

static int receiver_of(size_t n) {
    CHECK(send(sender(), letters, n, 0) == (ssize_t)n);
    return sockets[1];
}

static iovec *parts(char *p, size_t n) {
    static iovec both[2];
    both[0] = {out, 1};
    both[1] = {p, n};
    return both;
}

static msghdr *message(char *p, size_t n) {
    static msghdr header;
    header.msg_iov = parts(p, n) + 1;
    header.msg_iovlen = 1;
    return &header;
}

static NOINLINE int format_into(char *p, size_t limit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(p, limit, format, arguments);
    va_end(arguments);
    return length;
}

static long each_byte(char *p, size_t n, bool writes) {
    for (size_t i = 0; i < n; i++)
        writes ? WRITE(p + i) : READ(p + i);
    return 0;
}

static long both_ends(char *p, size_t n, bool writes) {
    for (volatile long *word : {(long *)p, (long *)(p + n) - 1})
        writes ? *word = 1 : kept = *word;
    return 0;
}

#define W ((wchar_t *)p)

/* X(name, access, what the object must hold, expression) */
#define DIRECT_SINKS(X)                                                                            \
    X(store_loop, write, BYTES, each_byte(p, n, true))                                             \
    X(store_index, write, BYTES, both_ends(p, n, true))                                            \
    X(load_loop, read, BYTES, each_byte(p, n, false))                                              \
    X(load_index, read, BYTES, both_ends(p, n, false))

#define LIBC_SINKS(X)                                                                              \
    X(memcpy_to, write, BYTES, memcpy(p, letters, n))                                              \
    X(memcpy_from, read, BYTES, memcpy(out, p, n))                                                 \
    X(memmove_to, write, BYTES, memmove(p, opaque(letters), n))                                    \
    X(memmove_from, read, BYTES, memmove(opaque(out), p, n))                                       \
    X(mempcpy_to, write, BYTES, mempcpy(p, letters, n))                                            \
    X(memccpy_to, write, BYTES, memccpy(p, text(n), 0, n + 100))                                   \
    X(memset, write, BYTES, memset(p, 1, n))                                                       \
    X(explicit_bzero, write, BYTES, (explicit_bzero(p, n), 0))                                     \
    X(memcmp, read, BYTES, memcmp(p, letters, n))                                                  \
    X(memchr, read, BYTES, memchr(p, '?', n))                                                      \
    X(memrchr, read, BYTES, memrchr(p, '?', n))                                                    \
    X(memmem, read, BYTES, memmem(p, n, "?!", 2))                                                  \
    X(strlen, read, STRING, strlen(p))                                                             \
    X(strnlen, read, STRING, strnlen(p, n + 100))                                                  \
    X(strcpy_to, write, BYTES, strcpy(p, text(n)))                                                 \
    X(strcpy_from, read, STRING, strcpy(out, p))                                                   \
    X(stpcpy_to, write, BYTES, stpcpy(p, text(n)))                                                 \
    X(strncpy_to, write, BYTES, strncpy(p, text(2), n))                                            \
    X(strncpy_from, read, STRING, strncpy(out, p, n + 100))                                        \
    X(strcat_to, write, EMPTY, strcat(p, text(n)))                                                 \
    X(strcat_from, read, STRING, (out[0] = 0, strcat(opaque(out), p)))                             \
    X(strncat_to, write, EMPTY, strncat(p, text(n + 5), n - 1))                                    \
    X(strcmp, read, STRING, strcmp(p, text(n + 1)))                                                \
    X(strncmp, read, STRING, strncmp(text(n + 1), p, n + 100))                                     \
    X(strcasecmp, read, STRING, strcasecmp(p, text(n + 1)))                                        \
    X(strcoll, read, STRING, strcoll(p, text(n + 1)))                                              \
    X(strchr, read, STRING, strchr(p, '?'))                                                        \
    X(strrchr, read, STRING, strrchr(p, 'x'))                                                      \
    X(strstr, read, STRING, strstr(p, "?!"))                                                       \
    X(strspn, read, STRING, strspn(p, "xy"))                                                       \
    X(strpbrk, read, STRING, strpbrk(p, "?!"))                                                     \
    X(strtok, read, STRING, strtok(p, "?!"))                                                       \
    X(strdup, read, STRING, (free(opaque(strdup(p))), 0))                                          \
    X(strndup, read, STRING, (free(opaque(strndup(p, n + 100))), 0))                               \
    X(strtol, read, DIGITS, strtol(p, NULL, 10))                                                   \
    X(wmemcpy_to, write, BYTES, wmemcpy(W, wide_letters, n / WIDE))                                \
    X(wmemmove_from, read, BYTES, wmemmove(wide_out, W, n / WIDE))                                 \
    X(wmemset, write, BYTES, wmemset(W, L'w', n / WIDE))                                           \
    X(wcslen, read, WIDE_STRING, wcslen(W))                                                        \
    X(wcscpy_to, write, BYTES, wcscpy(W, wide_text(n)))                                            \
    X(wcsncpy_to, write, BYTES, wcsncpy(W, wide_text(WIDE), n / WIDE))                             \
    X(wcscat_to, write, EMPTY, wcscat(W, wide_text(n)))                                            \
    X(wcsncat_from, read, WIDE_STRING, (wide_out[0] = 0, wcsncat(wide_out, W, n / WIDE + 9)))      \
    X(wcscmp, read, WIDE_STRING, wcscmp(W, wide_text(n + WIDE)))                                   \
    X(wcschr, read, WIDE_STRING, wcschr(W, L'?'))                                                  \
    X(mbstowcs_to, write, BYTES, mbstowcs(W, text(n / WIDE), n / WIDE + 9))                        \
    X(sprintf_to, write, BYTES, sprintf(p, "%c%s", 'a', text(n - 1)))                              \
    X(snprintf_to, write, BYTES, snprintf(p, n + 100, "%c%s", 'a', text(n - 1)))                   \
    X(vsnprintf_to, write, BYTES, format_into(p, n, "%s", text(n + 50)))                           \
    X(swprintf_to, write, BYTES, swprintf(W, n / WIDE + 9, L"%ls", wide_text(n)))                  \
    X(fprintf_s, read, STRING, fprintf(discarded, "%d %Lf %*s", 1, 2.0L, 3, p))                    \
    X(fprintf_precision, read, BYTES, fprintf(discarded, "%2$.*1$s", (int)n, p))                   \
    X(fprintf_ls, read, WIDE_STRING, fprintf(discarded, "%ls", W))                                 \
    X(fwprintf_ls, read, WIDE_STRING, fwprintf(discarded_wide, L"%f %ls", 1.0, W))                 \
    X(vsnprintf_s, read, STRING, format_into(out, MOST, "<%s>", p))                                \
    X(sscanf_to, write, BYTES, sscanf(text(n), "%s", p))                                           \
    X(fputs, read, STRING, fputs(p, discarded))                                                    \
    X(fwrite, read, BYTES, fwrite(p, 4, n / 4, discarded))                                         \
    X(fread, write, BYTES, fread(p, 1, n + 100, stream_of(n + 1)))                                 \
    X(fgets, write, BYTES, fgets(p, n + 100, stream_of(n)))                                        \
    X(read, write, BYTES, read(zeros, p, n))                                                       \
    X(readv, write, BYTES, readv(zeros, parts(p, n), 2))                                           \
    X(pwrite, read, BYTES, pwrite(file, p, n, 0))                                                  \
    X(writev, read, BYTES, (lseek(file, 0, SEEK_SET), writev(file, parts(p, n), 2)))               \
    X(send, read, BYTES, send(sender(), p, n, 0))                                                  \
    X(recv, write, BYTES, recv(receiver_of(n), p, n, 0))                                           \
    X(sendmsg, read, BYTES, sendmsg(sender(), message(p, n), 0))                                   \
    X(recvmsg, write, BYTES, recvmsg(receiver_of(n), message(p, n), 0))                            \
    X(getrandom, write, BYTES, getrandom(p, n, 0))                                                 \
    X(access, read, STRING, access(p, F_OK))
