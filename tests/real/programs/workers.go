// Goroutines that call C, a nil dereference that Go turns into a panic, and a child process.
package main

/*
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
*/
import "C"

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"unsafe"
)

func measure(results chan int) {
	sum := 0
	for i := 0; i < 2000; i++ {
		text := C.CString(strings.Repeat("x", i%300))
		sum += int(C.strlen(text))
		C.free(unsafe.Pointer(text))
	}
	results <- sum
}

func dereference(pointer *int) {
	defer func() { fmt.Println(recover()) }()
	fmt.Println(*pointer)
}

func main() {
	results := make(chan int)
	for i := 0; i < 8; i++ {
		go measure(results)
	}
	for i := 0; i < 8; i++ {
		runtime.GC()
		fmt.Println(<-results)
	}
	dereference(nil)
	output, err := exec.Command("echo", "from a child").Output()
	fmt.Println(string(output), err)
	C.write(1, unsafe.Pointer(C.CString("tripwire\n")), 9)
}
