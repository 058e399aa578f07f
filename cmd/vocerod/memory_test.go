package main

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
)

func gcPercentNow() uint64 { return metric("/gc/gogc:percent") }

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

func TestMemoryIsReleasedOnlyAfterABurst(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		name                      string
		live, resident, perSecond uint64
		want                      bool
	}{
		{"after a burst", 30 * mib, 50 * mib, 0, true},
		{"under a trickle", 30 * mib, 50 * mib, mib, true},
		{"under load", 30 * mib, 50 * mib, 5 * mib, false},
		{"after minutes of pings", 8 * mib, 10 * mib, mib / 50, true},
		{"with little to gain", 5 * mib, 6 * mib, 0, false},
		{"with much to scan", 1000 * mib, 1100 * mib, 0, false},
	} {
		if got := worthReleasing(c.live, c.resident, c.perSecond); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
