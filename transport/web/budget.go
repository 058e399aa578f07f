package web

import (
	"context"
	"io"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/vocerod/vocerod/messages"
)

const (
	// bodyBudget is for all requests under way, since memory is the process's.
	bodyBudget = 256 << 20
	// freeBytes of each body are not counted, so large ones cannot shut out the rest.
	freeBytes = 64 << 10
)

var (
	bodies    = semaphore.NewWeighted(bodyBudget)
	errNoRoom = retryLater{messages.Faultf(messages.CodeUnavailable, "too many large requests are under way; try again"), time.Second}
)

// A metered body counts against the budget as it arrives, until its request ends.
type metered struct {
	ctx           context.Context
	body          io.Reader
	read, charged int64
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	for m.read += int64(n); m.read > freeBytes+m.charged; m.charged += freeBytes {
		if !bodies.TryAcquire(freeBytes) {
			return n, errNoRoom
		}
		context.AfterFunc(m.ctx, func() { bodies.Release(freeBytes) })
	}
	return n, err
}
