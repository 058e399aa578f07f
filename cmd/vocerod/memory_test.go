package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
)

func gcPercentNow() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestTheCollectorsPaceFollowsTheHeapUnlessGOGCIsSet(t *testing.T) {
	debug.SetGCPercent(77)
	t.Setenv("GOGC", "77")
	if tuneMemory(); gcPercentNow() != 77 {
		t.Fatalf("GOGC was overridden with %d", gcPercentNow())
	}

	t.Setenv("GOGC", "")
	tuneMemory()
	large := make([]byte, 8*headroom)
	await.Until(t, "a large heap is collected often", func() bool { runtime.GC(); return gcPercentNow() == leastGCPercent })
	runtime.KeepAlive(large)
	await.Until(t, "a small heap is collected seldom", func() bool { runtime.GC(); return gcPercentNow() > 100 })
}
