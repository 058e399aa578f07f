package tcp

import (
	"sync/atomic"
	"time"
)

var (
	stalls     atomic.Int64
	stallBegan = make(chan struct{}, 1)
)

func stall() (end func()) {
	stalls.Add(1)
	select {
	case stallBegan <- struct{}{}:
	default:
	}
	return func() { stalls.Add(-1) }
}

// AwaitStall returns once a write on any connection may be waiting for its peer,
// or else after a while. It is for one goroutine at a time.
func AwaitStall(most time.Duration) {
	if stalls.Load() == 0 {
		select {
		case <-stallBegan:
		case <-time.After(most):
		}
	}
}
