/* Does in its empty working directory what plain 9p would refuse or get wrong. */
#undef NDEBUG
#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FILE_BYTES = 65536,
    STEPS = 600,
    LONGEST = 9000
};

static struct stat status_of(const char *path) {
    struct stat status;

    assert(stat(path, &status) == 0);
    return status;
}

static void unlinked_while_open(void) {
    struct dirent **names = NULL;
    struct stat status;

    assert(mkdir("folder", 0700) == 0);
    int fd = open("folder/file", O_RDWR | O_CREAT, 0600);
    assert(unlink("folder/file") == 0 && rmdir("folder") == 0);
    assert(write(fd, "abc", 3) == 3 && ftruncate(fd, 10) == 0 && fstat(fd, &status) == 0);
    assert(status.st_size == 10 && status.st_nlink == 0);
    assert(scandir(".", &names, NULL, NULL) == 2);
}

static void replaced_while_open(void) {
    struct stat status;
    int old = open("old", O_RDWR | O_CREAT, 0600);
    int new = open("new", O_RDWR | O_CREAT, 0600);

    assert(write(old, "longer", 6) == 6 && write(new, "new", 3) == 3 && rename("new", "old") == 0);
    assert(fstat(old, &status) == 0 && status.st_size == 6 && status_of("old").st_size == 3);
    assert(unlink("old") == 0);
}

static void fifo(void) {
    char byte = 0;

    assert(mkfifo("fifo", 0600) == 0 && chmod("fifo", 0640) == 0);
    assert(status_of("fifo").st_mode == (S_IFIFO | 0640));
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    int writer = open("fifo", O_WRONLY | O_TRUNC);
    assert(write(writer, "f", 1) == 1 && read(reader, &byte, 1) == 1 && byte == 'f');
    assert(unlink("fifo") == 0);
}

static void unix_socket(void) {
    struct sockaddr_un address = {AF_UNIX, "socket"};
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    int client = socket(AF_UNIX, SOCK_STREAM, 0);

    assert(bind(server, (struct sockaddr *)&address, sizeof address) == 0 && !listen(server, 1));
    assert(S_ISSOCK(status_of("socket").st_mode));
    assert(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    assert(unlink("socket") == 0);
}

static void notification(void) {
    char events[1024];
    int watcher = inotify_init1(IN_NONBLOCK);

    assert(inotify_add_watch(watcher, ".", IN_CREATE) >= 0 && mkdir("seen", 0700) == 0);
    assert(read(watcher, events, sizeof events) > 0 && rmdir("seen") == 0);
}

/* Seeded writes, by call and through a mapping, must read back as they do from memory. */
static void calls_and_mapping_agree(void) {
    static char model[FILE_BYTES];
    static char read_back[FILE_BYTES];
    int fd = open("mapped", O_RDWR | O_CREAT, 0600);
    unsigned seed = 1;

    assert(ftruncate(fd, FILE_BYTES) == 0);
    char *map = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert(map != MAP_FAILED);
    for (int step = 0; step < STEPS; step++) {
        int at = rand_r(&seed) % (FILE_BYTES - LONGEST);
        int length = rand_r(&seed) % LONGEST;
        memset(model + at, step, length);
        if (rand_r(&seed) % 2)
            memset(map + at, step, length);
        else
            assert(pwrite(fd, model + at, length, at) == length);
        char *seen = rand_r(&seed) % 2 ? map : read_back;
        assert(seen == map || pread(fd, read_back, FILE_BYTES, 0) == FILE_BYTES);
        assert(memcmp(seen, model, FILE_BYTES) == 0);
    }
    strncpy(map, "through a mapping", FILE_BYTES);
}

int main(void) {
    unlinked_while_open();
    replaced_while_open();
    fifo();
    unix_socket();
    notification();
    calls_and_mapping_agree();
    return 0;
}
