/* Notices when the program installs a seccomp filter. */
#pragma once

/* The program is about to make this system call. */
void sandbox_notice(long number, long first);
