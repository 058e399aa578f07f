package tcp

import (
	"testing"
	"time"
)

func TestAWriteThatWaitsIsAStallUntilItEnds(t *testing.T) {
	near, _ := pair(t)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for p, err := make([]byte, 1000), error(nil); err == nil; {
			_, err = near.Write(p)
		}
	}()
	for stalls.Load() == 0 {
		AwaitStall(time.Hour)
	}
	_ = near.Close()
	<-ended
	if n := stalls.Load(); n != 0 {
		t.Errorf("%d stalls are left", n)
	}
}
