package main

// #include <malloc.h>
import "C"

import (
	"os"
	"runtime/debug"
)

// resetPeakMemory starts this process's peak again, without what the allocators have kept of earlier suites.
func resetPeakMemory() {
	C.malloc_trim(0)
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Where that is refused, the peak is that of the whole run.
}
