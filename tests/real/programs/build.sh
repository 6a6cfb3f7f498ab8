#!/bin/sh
# Builds a small project with make -j and gcc, and runs it.
set -eu
for name in alpha beta tripwire; do
    cat >$name.c <<SOURCE
#include <stdlib.h>
#include <string.h>
int $name(const char *text) { return atoi(text) * (int)strlen("$name"); }
SOURCE
done
cat >main.c <<'SOURCE'
#include <stdio.h>
int alpha(const char *), beta(const char *), tripwire(const char *);
int main(void) { return printf("%d\n", alpha("1") + beta("20") + tripwire("300")) < 0; }
SOURCE
printf 'CC = gcc\nCFLAGS = -O2\nmain: main.o alpha.o beta.o tripwire.o\n' >Makefile
MAKEFLAGS='' make -s -j4
./main
sha256sum main
