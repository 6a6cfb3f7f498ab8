/* Preloaded: glibc's allocator, plus one revocation of a spare page at each free. It shows about
 * what the calls cost with no allocator of ours round them. For a program with one thread. */
#include "bench.h"

void __libc_free(void *object);

void free(void *object) {
    static char *span, *view;
    static size_t used = VIEW_PAGES;
    if (!object)
        return;
    __libc_free(object);
    if (used == VIEW_PAGES) {
        if (view)
            munmap(view, VIEW_BYTES);
        else
            span = new_span(VIEW_BYTES);
        view = new_view(span, VIEW_BYTES);
        used = 0;
    }
    char *page = view + used++ * PAGE;
    require(revoke_page(page, true) || revoke_page(page, false), "revoking");
}
