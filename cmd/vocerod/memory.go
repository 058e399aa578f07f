package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// By default Go collects whenever the heap has doubled. That is many times a
// second for a busy server with little to keep, and wastes much memory on one
// with many idle conversations.
const (
	headroom       = 24 << 20 // garbage between collections, as far as these allow
	mostGCPercent  = 600
	leastGCPercent = 25
	leastReleased  = 1 << 20
)

// tuneMemory keeps the heap within a container's limit, and sets the pace of
// collection. GOMEMLIMIT and GOGC override one each.
func tuneMemory() {
	_, _ = memlimit.Set() // where there is no limit to read, there is none to keep
	if os.Getenv("GOGC") == "" {
		pace(0)
		go releaseAfterBursts()
	}
}

// pace suits the GC percent to the heap, now and after each collection.
func pace(current int) {
	// The percent is of these together.
	if next := gcPercent(metric(liveHeap) + metric("/gc/scan/stack:bytes")); next != current {
		debug.SetGCPercent(next)
		current = next
	}
	runtime.AddCleanup(new(*int), pace, current)
}

func gcPercent(live uint64) int {
	return int(min(max(100*headroom/max(live, 1), leastGCPercent), mostGCPercent))
}

// releaseAfterBursts returns unused memory to the system once little is being
// allocated. Relaying audio makes no garbage, so no collection would fall due.
func releaseAfterBursts() {
	var before uint64
	for range time.Tick(time.Second) {
		resident := metric("/memory/classes/heap/objects:bytes") + metric("/memory/classes/heap/free:bytes")
		allocated := metric("/gc/heap/allocs:bytes")
		if worthReleasing(metric(liveHeap), resident, allocated-before) {
			debug.FreeOSMemory()
		}
		before = allocated
	}
}

// worthReleasing reports whether what is unused would repay a collection, and
// would not be needed again for ten seconds.
func worthReleasing(live, resident, allocatedPerSecond uint64) bool {
	return resident > live+max(leastReleased, live/8, 10*allocatedPerSecond)
}

const liveHeap = "/gc/heap/live:bytes"

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
