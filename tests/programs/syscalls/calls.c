/* Hands the kernel a pointer through each of libc's calls in turn, each in a child of its own.
 *
 * With "freed" the pointer dangles. With "wild" it was never valid, and the call must fail as
 * it does natively. Prints the name and the exit status of each. */
#include "../testing.h"

#include <dirent.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/xattr.h>

enum {
    SIZE = 2 * PAGE
}; /* stdio hands a buffer this large straight to the kernel */

#define VECTOR (&(struct iovec){p, size})
#define MESSAGE (&(struct msghdr){.msg_iov = VECTOR, .msg_iovlen = 1})
#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

#define CALLS(X)                                                                                   \
    X(read, read(file, p, size))                                                                   \
    X(pread, pread(file, p, size, 0))                                                              \
    X(readv, readv(file, VECTOR, 1))                                                               \
    X(readv_vector, readv(file, p, 1))                                                             \
    X(preadv, preadv(file, VECTOR, 1, 0))                                                          \
    X(preadv2, preadv2(file, VECTOR, 1, 0, 0))                                                     \
    X(write, write(file, p, size))                                                                 \
    X(pwrite, pwrite(file, p, size, 0))                                                            \
    X(writev, writev(file, VECTOR, 1))                                                             \
    X(pwritev, pwritev(file, VECTOR, 1, 0))                                                        \
    X(pwritev2, pwritev2(file, VECTOR, 1, 0, 0))                                                   \
    X(getrandom, getrandom(p, size, 0))                                                            \
    X(send, send(peer, p, size, 0))                                                                \
    X(sendto, sendto(peer, p, size, 0, NULL, 0))                                                   \
    X(sendmsg, sendmsg(peer, MESSAGE, 0))                                                          \
    X(sendmsg_header, sendmsg(peer, p, 0))                                                         \
    X(recv, recv(peer, p, size, 0))                                                                \
    X(recvfrom, recvfrom(peer, p, size, 0, NULL, NULL))                                            \
    X(recvmsg, recvmsg(peer, MESSAGE, 0))                                                          \
    X(bind, bind(peer, p, sizeof(struct sockaddr_un)))                                             \
    X(connect, connect(peer, p, sizeof(struct sockaddr_un)))                                       \
    X(getsockname, getsockname(peer, p, &(socklen_t){64}))                                         \
    X(setsockopt, setsockopt(peer, SOL_SOCKET, SO_SNDBUF, p, sizeof(int)))                         \
    X(getsockopt, getsockopt(peer, SOL_SOCKET, SO_SNDBUF, p, &(socklen_t){4}))                     \
    X(poll, poll(p, 1, 0))                                                                         \
    X(epoll_ctl, epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, peer, p))                              \
    X(ioctl, ioctl(peer, FIONREAD, p))                                                             \
    X(open, open(p, O_RDONLY))                                                                     \
    X(openat, openat(AT_FDCWD, p, O_RDONLY))                                                       \
    X(creat, creat(p, 0600))                                                                       \
    X(stat, stat(p, &(struct stat){0}))                                                            \
    X(stat_result, stat(".", p))                                                                   \
    X(lstat, lstat(p, &(struct stat){0}))                                                          \
    X(fstat, fstat(file, p))                                                                       \
    X(fstatat, fstatat(AT_FDCWD, p, &(struct stat){0}, 0))                                         \
    X(statx, statx(AT_FDCWD, p, 0, 0, &(struct statx){0}))                                         \
    X(statvfs, statvfs(p, &(struct statvfs){0}))                                                   \
    X(access, access(p, F_OK))                                                                     \
    X(faccessat, faccessat(AT_FDCWD, p, F_OK, 0))                                                  \
    X(chdir, chdir(p))                                                                             \
    X(getcwd, getcwd(p, size) ? 0 : -1)                                                            \
    X(mkdir, mkdir(p, 0700))                                                                       \
    X(mkfifo, mkfifo(p, 0600))                                                                     \
    X(rmdir, rmdir(p))                                                                             \
    X(unlink, unlink(p))                                                                           \
    X(unlinkat, unlinkat(AT_FDCWD, p, 0))                                                          \
    X(remove, remove(p))                                                                           \
    X(rename, rename(p, "absent"))                                                                 \
    X(link, link(p, "absent"))                                                                     \
    X(symlink, symlink(p, "absent"))                                                               \
    X(readlink, readlink(p, (char[8]){0}, 8))                                                      \
    X(readlink_result, readlink("/proc/self/exe", p, size))                                        \
    X(chmod, chmod(p, 0600))                                                                       \
    X(chown, chown(p, -1, -1))                                                                     \
    X(truncate, truncate(p, 0))                                                                    \
    X(utimensat, utimensat(AT_FDCWD, p, NULL, 0))                                                  \
    X(getxattr, getxattr(p, "user.absent", NULL, 0))                                               \
    X(execve, execve(p, WORDS("true"), environ))                                                   \
    X(execv, execv(p, WORDS("true")))                                                              \
    X(execl, execl(p, "true", NULL))                                                               \
    X(execv_argument, execv("/bin/true", WORDS("true", p)))                                        \
    X(execvp_argument, execvp("true", WORDS("true", p)))                                           \
    X(execve_arguments, execve("/bin/true", p, environ))                                           \
    X(execve_variable, execve("/bin/true", WORDS("true"), WORDS(p)))                               \
    X(posix_spawn, (errno = posix_spawn(NULL, p, NULL, NULL, WORDS("true"), environ)) ? -1 : 0)    \
    X(fopen, fopen(p, "r") ? 0 : -1)                                                               \
    X(fread, fread(p, 1, size, stream) ? 0 : -1)                                                   \
    X(fread_unlocked, fread_unlocked(p, 1, size, stream) ? 0 : -1)                                 \
    X(fwrite, fwrite(p, 1, size, stream) ? 0 : -1)                                                 \
    X(fwrite_unlocked, fwrite_unlocked(p, 1, size, stream) ? 0 : -1)

static int file;
static int peer;
static FILE *stream;
static volatile size_t size = SIZE;

/* The size of `p` is known to the compiler, so that a fortified build calls the __*_chk forms. */
__attribute__((alloc_size(1))) static NOINLINE void *sized(size_t bytes, void *pointer) {
    return opaque(pointer);
}

#define DEFINE(name, call)                                                                         \
    static NOINLINE long with_##name(void *pointer) {                                              \
        void *p = sized(SIZE, pointer);                                                            \
        volatile long result = (call);                                                             \
        return result;                                                                             \
    }
CALLS(DEFINE)

#define ENTRY(name, call) {#name, with_##name},
static const struct {
    const char *name;
    long (*call)(void *);
} calls[] = {CALLS(ENTRY)};

static void open_files(void) {
    file = memfd_create("file", 0);
    CHECK(ftruncate(file, SIZE) == 0);
    stream = fdopen(file, "r+");
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    CHECK(write(pair[0], "ping", 4) == 4);
    peer = pair[1];
}

int main(int argc, char **argv) {
    char *pointer = opaque((void *)PAGE);
    if (is(argv[1], "freed")) {
        pointer = calloc(1, SIZE); /* ALLOC */
        free(opaque(pointer));     /* FREE */
    }
    for (size_t i = 0; i < COUNT(calls); i++) {
        pid_t child = fork();
        if (child == 0) {
            open_files();
            _exit(calls[i].call(pointer) == -1 ? errno : 0);
        }
        dprintf(STDOUT_FILENO, "%s %d\n", calls[i].name, status_of(child));
    }
    return 0;
}
