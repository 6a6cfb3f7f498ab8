/* mlockall. The kernel would charge every alias against the program's allowance, and refuse to
 * revoke locked pages. So the program's own mappings are locked, one by one. */
#pragma once

/* Returns 0 or a negative errno. Takes the runtime lock. */
long memory_lock_all(int flags);
