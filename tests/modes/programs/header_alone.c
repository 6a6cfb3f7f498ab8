/* Prints whether dangzero.h found the runtime. It is valid in every dialect of C and C++. */
#include <dangzero.h>

#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    static char chunk[8];
    int evaluations = 0;
    void *object = dangzero_pool_alloc(chunk, chunk + evaluations++, sizeof chunk);
    puts(object == chunk ? "inert" : "active");
    object = dangzero_pool_free(chunk, object);
    dangzero_pool_free_all(chunk);
    return object != chunk || evaluations != 1 || dlerror();
}
