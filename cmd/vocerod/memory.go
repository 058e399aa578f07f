package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// By default Go collects whenever the heap has doubled. That is many times a
// second for a busy server with little to keep, and wastes much memory on one
// with many idle conversations.
const (
	headroom       = 24 << 20 // garbage between collections, as far as these allow
	mostGCPercent  = 600
	leastGCPercent = 25
)

// tuneMemory keeps the heap within a container's limit, and sets the pace of
// collection. GOMEMLIMIT and GOGC override one each.
func tuneMemory() {
	_, _ = memlimit.Set() // where there is no limit to read, there is none to keep
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace suits the GC percent to the heap, now and after each collection.
func pace(current int) {
	// The percent is of these together.
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	if next := gcPercent(live[0].Value.Uint64() + live[1].Value.Uint64()); next != current {
		debug.SetGCPercent(next)
		current = next
	}
	runtime.AddCleanup(new(*int), pace, current)
}

func gcPercent(live uint64) int {
	return int(min(max(100*headroom/max(live, 1), leastGCPercent), mostGCPercent))
}
