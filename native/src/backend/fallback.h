/* For a process that revokes with guard regions, and enters a sandbox that refuses them. */
#pragma once

/* Goes on with mprotect, if so. The caller holds the runtime lock. */
void backend_fall_back(void);
