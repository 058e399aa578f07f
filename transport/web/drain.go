package web

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// ErrDraining answers new work during a shutdown.
var ErrDraining = messages.Faultf(messages.CodeUnavailable, "the server is shutting down; try again")

var errAtCapacity = messages.Faultf(messages.CodeUnavailable, "limits.max_connections requests and calls are under way; try again")

// A Drain lets the work under way finish while it refuses more. The listener
// stays open meanwhile, so that turns can still be interrupted and probes are
// still answered. The zero value admits any amount of work.
type Drain struct {
	// Capacity, if set, is how much work may be under way at any time.
	Capacity int

	underWay atomic.Int64
	mu       sync.Mutex
	draining bool
	work     sync.WaitGroup
}

// Admit marks a handler as one that starts work.
func (d *Drain) Admit(h Handler) Handler {
	return d.AdmitLasting(func(w http.ResponseWriter, r *http.Request) (func(), error) { return nil, h(w, r) })
}

// AdmitLasting is [Drain.Admit] for work that may outlast its request. The rest of
// it, if any, runs on a goroutine of its own.
func (d *Drain) AdmitLasting(h func(http.ResponseWriter, *http.Request) (rest func(), err error)) Handler {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		if err := d.enter(); err != nil {
			w.Header().Set("Connection", "close")
			return retryLater{err, time.Second}
		}
		var rest func()
		defer func() {
			if rest == nil {
				d.leave()
				return
			}
			go func() {
				defer d.leave()
				rest()
			}()
		}()
		rest, err = h(w, r)
		return err
	}
}

func (d *Drain) enter() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.draining:
		return ErrDraining
	case d.Capacity > 0 && d.underWay.Load() >= int64(d.Capacity):
		return errAtCapacity
	}
	d.underWay.Add(1)
	d.work.Add(1)
	return nil
}

func (d *Drain) leave() {
	d.underWay.Add(-1)
	d.work.Done()
}

// Draining reports whether new work is refused.
func (d *Drain) Draining() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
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
