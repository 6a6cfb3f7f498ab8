/* Reads the big private mappings while the other threads still run, as HushVac does, so that the
 * pause has to read only the pages that were written since. Views cannot be watched for writes at
 * a fair price, so objects in spans are always read in the pause. */
#pragma once

#include "scan/census.h"

/* Called with the runtime lock, which it drops meanwhile. Returns false if there was too little to
 * read or the kernel would not help; what was visited then is merely visited twice. */
bool head_start_take(words_visitor *visit, size_t last_bytes_read);

/* Whether this scan had a head start, which reads pages whole. */
bool head_start_is_watching(void);

/* Ends the watch for writes. */
void head_start_end(void);

/* Whether another thread is in head_start_take. */
bool head_start_is_running(void);
