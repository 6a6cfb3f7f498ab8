#include "filesystem.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "channel.h"
#include "fail.h"

#define NEW_ROOT "/new"
#define NINE_P "trans=virtio,version=9p2000.L,msize=262144"

enum {
    DIRECTORY_MODE = 0755,
    WALK_DESCRIPTORS = 16
};

static int overlay_files = -1;
static int64_t lost_count;
static char lost_example[PATH_MAX];

static void mount_on(const char *path, const char *source, const char *type, const char *options) {
    mkdir(path, DIRECTORY_MODE);
    need(mount(source, path, type, 0, options) == 0, path);
}

static void mount_devices(void) {
    static const char *const links[][2] = {
        {"/proc/self/fd", "/dev/fd"},
        {"/proc/self/fd/0", "/dev/stdin"},
        {"/proc/self/fd/1", "/dev/stdout"},
        {"/proc/self/fd/2", "/dev/stderr"},
    };

    mount_on("/dev", "devtmpfs", "devtmpfs", NULL);
    mount_on("/dev/pts", "devpts", "devpts", "mode=620,ptmxmode=666");
    mount_on("/dev/shm", "tmpfs", "tmpfs", NULL);
    mount_on("/dev/mqueue", "mqueue", "mqueue", NULL);
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        need(symlink(links[i][0], links[i][1]) == 0, links[i][1]);
}

void filesystem_init(void) {
    mount_devices();
    mount_on("/proc", "proc", "proc", NULL);
    mount_on("/sys", "sysfs", "sysfs", NULL);
    mount_on("/host", "host", "9p", NINE_P ",cache=loose");
    mount_on("/overlay", "tmpfs", "tmpfs", NULL);
    mkdir("/overlay/files", DIRECTORY_MODE);
    mkdir("/overlay/work", DIRECTORY_MODE);
    mount_on(NEW_ROOT, "overlay", "overlay",
             "lowerdir=/host,upperdir=/overlay/files,workdir=/overlay/work");
    overlay_files = open("/overlay/files", O_DIRECTORY | O_CLOEXEC);
}

/* The guest's own /dev covers the host's, so a share there needs its directories made. */
static void make_directories(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, DIRECTORY_MODE);
        *slash = '/';
    }
    mkdir(path, DIRECTORY_MODE);
}

void filesystem_share(int export, const char *subpath, const char *path) {
    char tag[sizeof "/share2147483647"];
    char source[2 * PATH_MAX];
    char target[2 * PATH_MAX];
    bool in_dev = strncmp(path, "/dev/", strlen("/dev/")) == 0;

    (void)snprintf(tag, sizeof tag, "/share%d", export);
    /* Without cache=mmap, a file cannot be mapped shared and writable. */
    if (access(tag, F_OK) != 0)
        mount_on(tag, tag + 1, "9p", NINE_P ",cache=mmap");
    (void)snprintf(source, sizeof source, "%s/%s", tag, subpath);
    (void)snprintf(target, sizeof target, "%s%s", in_dev ? "" : NEW_ROOT, path);
    if (in_dev)
        make_directories(target);
    need(mount(source, target, NULL, MS_BIND, NULL) == 0, path);
}

void filesystem_enter(void) {
    need(mount("/dev", NEW_ROOT "/dev", NULL, MS_MOVE, NULL) == 0, "/dev");
    need(mount("/proc", NEW_ROOT "/proc", NULL, MS_MOVE, NULL) == 0, "/proc");
    need(mount("/sys", NEW_ROOT "/sys", NULL, MS_MOVE, NULL) == 0, "/sys");
    /* After a plain chroot, the kernel would refuse to make user namespaces. */
    need(chdir(NEW_ROOT) == 0 && mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0,
         "changing the root");
}

static int count_lost(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)place;
    if (type == FTW_D && strcmp(path, "./run") == 0)
        return FTW_SKIP_SUBTREE;
    if (type == FTW_F && S_ISREG(status->st_mode) && status->st_size > 0 && lost_count++ == 0)
        (void)snprintf(lost_example, sizeof lost_example, "%s", path + 1);
    return FTW_CONTINUE;
}

void filesystem_finish(void) {
    sync();
    if (fchdir(overlay_files) == 0)
        nftw(".", count_lost, WALK_DESCRIPTORS, FTW_PHYS | FTW_ACTIONRETVAL);
    if (lost_count > 0)
        channel_send(MESSAGE_LOST_FILES, lost_count, lost_example, strlen(lost_example));
}
