/* Process 1 under a stock kernel: loads its drivers, and then becomes the guest's init. */
#include <fcntl.h>
#include <glob.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    glob_t modules;

    /* Their names sort so that each comes after those that it needs. */
    if (glob("/*.ko", 0, NULL, &modules) != 0)
        return 1;
    for (size_t i = 0; i < modules.gl_pathc; i++)
        if (syscall(SYS_finit_module, open(modules.gl_pathv[i], O_RDONLY | O_CLOEXEC), "", 0) != 0)
            return 1;
    execl("/guest-init", "init", NULL);
    return 1;
}
