//go:build linux

package chaos

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
	"github.com/vocerod/vocerod/e2e/harness"
)

// A crowd is callers on every surface.
type crowd []*caller

func newCrowd(onEachSurface int) (c crowd) {
	for _, surface := range surfaces {
		for i := range onEachSurface {
			c = append(c, &caller{name: fmt.Sprint(surface, i), surface: surface})
		}
	}
	return c
}

// A shift is a crowd at work. Each caller goes on until its first error.
type shift struct {
	t        *testing.T
	crowd    crowd
	working  sync.WaitGroup
	stopping atomic.Bool
	errors   chan error
}

func (c crowd) start(t *testing.T, server *harness.Server) *shift {
	s := &shift{t: t, crowd: c, errors: make(chan error, len(c))}
	for _, caller := range c {
		caller.url = server.URL
		s.working.Go(func() {
			defer caller.hangUp()
			for !s.stopping.Load() {
				if err := caller.work(t.Context()); err != nil {
					s.errors <- err
					return
				}
			}
		})
	}
	return s
}

// goesOn waits until every caller has had another answer, and no error.
func (s *shift) goesOn() {
	s.t.Helper()
	before := make([]int64, len(s.crowd))
	for i, c := range s.crowd {
		before[i] = c.progress.Load()
	}
	for i, c := range s.crowd {
		await.Until(s.t, "an answer for "+c.name, func() bool { return c.progress.Load() > before[i] || len(s.errors) > 0 })
	}
	if len(s.errors) > 0 {
		s.t.Fatal(<-s.errors)
	}
}

// stop waits for the jobs in hand, and returns the errors.
func (s *shift) stop() (errors []error) {
	s.stopping.Store(true)
	s.working.Wait()
	for len(s.errors) > 0 {
		errors = append(errors, <-s.errors)
	}
	return errors
}

// endsWell checks that the crowd has seen no error, and still sees none.
func (s *shift) endsWell() {
	s.t.Helper()
	s.goesOn()
	for _, err := range s.stop() {
		s.t.Error(err)
	}
}
