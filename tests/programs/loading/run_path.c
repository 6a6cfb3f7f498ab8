/* dlopen searches the run path of its caller, so a wrapper must not pass for the caller. */
#include "../testing.h"

#include <dlfcn.h>

int main(void) {
    CHECK(dlopen("plugin", RTLD_NOW) != NULL);
    return 0;
}
