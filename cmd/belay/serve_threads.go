package main

import (
	"os"
	"runtime"
)

// spareThreads is how many more goroutines may run at once than there are cores.
const spareThreads = 2

// addThreads lets the system share the cores out. It prefers a thread that mostly waits, as the loop's
// does, whereas Go would put that behind all heavy work after each write. A container's limit on CPU is left
// alone, since more threads would only use it up sooner, and so is GOMAXPROCS.
func addThreads() {
	if cores := runtime.NumCPU(); os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) == cores {
		runtime.GOMAXPROCS(cores + spareThreads)
	}
}
