package main

/*
#include <stdlib.h>
static int *session;
static void on_open(void) { session = malloc(sizeof *session); }
static void on_close(void) {
    free(session);
}
static void on_tick(void) {
    ++*session;
}
*/
import "C"

import "runtime"

func main() {
	runtime.LockOSThread()
	C.on_open()
	C.on_close()
	C.on_tick()
}
