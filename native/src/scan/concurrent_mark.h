/* Reads the big private mappings while the other threads still run, as HushVac does, so that the
 * pause has to read only the pages that were written since. Views cannot be watched for writes at
 * a fair price, so objects in spans are always read in the pause. */
#pragma once

#include "heap/heap.h"

/* Called with the runtime lock, which it drops meanwhile. Returns false if there was too little to
 * read or the kernel would not help; what was visited then is merely visited twice. */
bool concurrent_mark(words_visitor *visit, size_t last_bytes_read);

/* Whether the last scan began this way, and so read pages whole. */
bool concurrent_mark_read_pages(void);

/* Ends the watch for writes. */
void concurrent_mark_end(void);

/* Whether another thread is in concurrent_mark. */
bool concurrent_mark_is_running(void);
