/* The mappings that revoking with mprotect counts, against those that the kernel lists. */
#include "backend/borders.h"
#include "backend/mechanisms.h"
#include "os/maps.h"
#include "os/region.h"
#include "os/sys.h"
#include "unit.h"

static void count_in_view(const struct mapping *mapping, void *count) {
    *(int *)count += mapping->start - ALIASES_BASE < VIEW_BYTES;
}

TEST(every_border_is_counted) {
    struct view_memory view = {.base = ALIASES_BASE, .span = SPANS_BASE};
    EXPECT(region_map(view.span, VIEW_BYTES, PROT_READ_WRITE, MAP_SHARED) == 0);
    EXPECT(mprotect_backend.map(&view) == 0);
    for (int round = 0; round < 600; round++) {
        /* The edges of the view are no borders. */
        size_t page =
            random_below(4) ? random_below(VIEW_PAGES) : random_below(2) * (VIEW_PAGES - 2);
        size_t count = 1 + random_below(lesser(VIEW_PAGES - page, random_below(8) ? 3 : 100));
        bool closes = random_below(2);
        EXPECT((closes ? mprotect_backend.revoke : mprotect_backend.reopen)(&view, page, count));
        EXPECT(sys_readable(view_page(&view, page + count - 1)) == !closes);
        int mappings = 0;
        EXPECT(maps_each(count_in_view, &mappings));
        EXPECT(view.borders == mappings - 1);
        view.borders += (int)random_below(3);
        borders_recount(&view);
        EXPECT(view.borders == mappings - 1);
    }
}
