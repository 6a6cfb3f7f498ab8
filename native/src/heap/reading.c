#include "heap/reading.h"

#include "os/maps.h"
#include "os/sys.h"

void read_words(uintptr_t start, uintptr_t end, void *context) {
    const struct reading *reading = context;
    while (start < end) {
        uintptr_t stop = reading->doubtful ? lesser(round_down(start, PAGE) + PAGE, end) : end;
        if (!reading->doubtful || sys_readable(start))
            reading->visit((const uintptr_t *)round_up(start, sizeof(uintptr_t)),
                           (const uintptr_t *)round_down(stop, sizeof(uintptr_t)),
                           reading->context);
        start = stop;
    }
}

void read_touched_words(uintptr_t start, uintptr_t end, struct reading reading) {
    maps_each_touched(start, end, read_words, &reading);
}
