/* A thread whose stack is a small heap object has its own variables there too, and a child needs
 * them before it has a heap. For the moment of the fork, that object is private memory.
 *
 * The caller holds the runtime lock, and is not running on the object. */
#pragma once

/* Does nothing for a thread with any other stack. */
void own_storage_detach(void);

/* In the parent, and in the child once it has the canonical heap. */
void own_storage_attach(void);
