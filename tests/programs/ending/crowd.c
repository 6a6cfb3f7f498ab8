/* More children at once than the roster has seats. They exit, or are killed. */
#include "../testing.h"

enum {
    CHILDREN = 1100
};

int main(int count, char **arguments) {
    int ready[2], release[2];
    char byte = 0;
    CHECK(count == 2 && pipe(ready) == 0 && pipe(release) == 0);
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            close(release[1]);
            CHECK(write(ready[1], &byte, 1) == 1 && read(release[0], &byte, 1) == 0);
            if (is(arguments[1], "kill"))
                raise(SIGKILL);
            _exit(0);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
    close(release[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
