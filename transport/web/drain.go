package web

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// ErrDraining answers new work during a shutdown.
var ErrDraining = messages.Faultf(messages.CodeUnavailable, "the server is shutting down; try again")

// A Drain lets the work under way finish while it refuses more. The listener
// stays open meanwhile, so that turns can still be interrupted and probes are
// still answered. The zero value admits work.
type Drain struct {
	mu       sync.RWMutex
	draining bool
	work     sync.WaitGroup
}

// Admit marks a handler as one that starts work.
func (d *Drain) Admit(h Handler) Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !d.enter() {
			w.Header().Set("Connection", "close")
			return retryLater{ErrDraining, time.Second}
		}
		defer d.work.Done()
		return h(w, r)
	}
}

func (d *Drain) enter() bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if !d.draining {
		d.work.Add(1)
	}
	return !d.draining
}

// Draining reports whether new work is refused.
func (d *Drain) Draining() bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.draining
}

// Wait refuses new work, and waits for the rest or for ctx to end.
func (d *Drain) Wait(ctx context.Context) {
	d.mu.Lock()
	d.draining = true
	d.mu.Unlock()

	ctx, done := context.WithCancel(ctx)
	go func() {
		d.work.Wait()
		done()
	}()
	<-ctx.Done()
}
