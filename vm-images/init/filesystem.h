/* The guest's files: the host's, read-only, under an overlay in memory; and the shares, which
 * write through to the host. */
#pragma once

/* Mounts what the guest needs before it can talk to the CLI. */
void filesystem_init(void);

/* Makes `path` writable, from `subpath` of an export. Parents must come before their children. */
void filesystem_share(int export, const char *subpath, const char *path);

/* Makes all this the root. No share can be added afterwards. */
void filesystem_enter(void);

/* Writes the shares' files out, and tells the CLI about those that will be lost. */
void filesystem_finish(void);
