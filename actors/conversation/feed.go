package conversation

import (
	"context"
	"slices"
	"sync"

	"github.com/vocerod/vocerod/messages"
)

// A Feed is a listener for one request, to be read by one goroutine. It holds at
// most one turn's outputs, which the limits on replies and calls bound.
type Feed struct {
	ready chan struct{}

	mu      sync.Mutex
	pending []messages.Output
	taken   []messages.Output // by the latest Next; the two take turns
}

// NewFeed returns an empty feed.
func NewFeed() *Feed { return &Feed{ready: make(chan struct{}, 1)} }

// Tell implements [messages.Listener].
func (f *Feed) Tell(output messages.Output) {
	f.mu.Lock()
	if failure, ok := output.(messages.Failure); ok && failure.Fault.Code == messages.CodeInterrupted {
		// A slow reader gets no stale text.
		f.pending = slices.DeleteFunc(f.pending, func(o messages.Output) bool { _, is := o.(messages.Delta); return is })
	}
	f.pending = append(f.pending, output)
	f.mu.Unlock()
	select {
	case f.ready <- struct{}{}:
	default:
	}
}

// Next waits for outputs and returns all that there are, so that a stream needs
// one flush however fast they come. They are valid until the next call.
func (f *Feed) Next(ctx context.Context) ([]messages.Output, error) {
	for {
		f.mu.Lock()
		outputs := f.pending
		f.pending, f.taken = f.taken[:0], outputs
		f.mu.Unlock()
		if len(outputs) > 0 {
			return outputs, nil
		}
		select {
		case <-f.ready:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
