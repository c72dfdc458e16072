package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// limitMemory has Go collect harder near the budget, unless GOMEMLIMIT says otherwise.
// The rest is for what Go does not count: the program itself, and SQLite's memory.
func limitMemory(budget int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(budget) / 4 * 3)
	}
}

// garbageBytes is how much garbage may gather between collections, unless half the live heap is more.
const garbageBytes = 48 << 20

// tuneCollector sets Go's collector for a server or a rehearsal, unless GOGC does.
// Either has a small live heap and makes much garbage: by default it would
// collect many times a second, and a high fixed GOGC would multiply a full cache.
var tuneCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		retuneCollector(0)
	}
})

// retuneCollector sets the target from what the last collection found, and has the next one call it again.
func retuneCollector(int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(collectorPercent(samples[0].Value.Uint64() + samples[1].Value.Uint64()))
	runtime.AddCleanup(new(*int), retuneCollector, 0)
}

func collectorPercent(liveBytes uint64) int {
	// The runtime treats any smaller heap as one of this size.
	const leastBytes = 4 << 20
	return int(max(100*garbageBytes/max(liveBytes, leastBytes), 50))
}
