// Package await waits for things in tests, so that no test sleeps or hangs.
package await

import (
	"testing"
	"time"
)

// Patience is how long a test waits for something that must happen. It is
// generous because only a failing test ever spends it.
const Patience = 90 * time.Second

// Until polls done until it is true. what completes "gave up waiting for".
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Receive returns the next value from ch, or the zero value if ch is closed.
func Receive[T any](t testing.TB, what string, ch <-chan T) T {
	t.Helper()
	select {
	case v := <-ch:
		return v
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}
