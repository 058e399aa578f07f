package mcpserver

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A State is how a server is doing.
type State string

// The states.
const (
	Idle     State = "idle" // no session is open; the next caller opens one
	Starting State = "starting"
	Ready    State = "ready"
	Failed   State = "failed"  // it is probed now and then
	Stopped  State = "stopped" // by the operator, until started again
)

// A Status is what a server's actor last said of itself. It holds no secret.
type Status struct {
	Name     string `json:"name"`
	State    State  `json:"state"`
	Cause    string `json:"last_error,omitempty"`
	Sessions int    `json:"sessions"`
	// Shelf is the latest listing, whichever caller it was for; nil before the first.
	Shelf *gate.Shelf `json:"-"`
}

// MarshalJSON shows of the shelf only its size and the tools that have drifted.
func (s Status) MarshalJSON() ([]byte, error) {
	type plain Status
	shown := struct {
		plain
		Tools   int      `json:"tools"`
		Drifted []string `json:"drifted,omitempty"`
	}{plain: plain(s)}
	if s.Shelf != nil {
		shown.Tools, shown.Drifted = len(s.Shelf.Tools), s.Shelf.Drifted()
	}
	return json.Marshal(shown)
}

// Statuses returns every server's status, in name order, without asking any.
func (b *Toolbox) Statuses() []Status {
	statuses := []Status{}
	for _, s := range *b.servers.Load() {
		statuses = append(statuses, *s.status.Load())
	}
	return statuses
}

// Start puts a stopped or failed server back in service, and waits until it is
// up. Its errors are *messages.Fault.
func (b *Toolbox) Start(ctx context.Context, name string) error {
	s := b.find(name)
	if s == nil {
		return noSuchServer(name)
	}
	s.node.Send(start{})
	return s.reach(ctx).Err
}

// Stop takes a server out of service until [Toolbox.Start]: its tools leave
// every catalog. It waits for the calls in flight and for the processes to end.
func (b *Toolbox) Stop(ctx context.Context, name string) error {
	s := b.find(name)
	if s == nil {
		return noSuchServer(name)
	}
	done := make(chan struct{})
	s.node.Send(stop{done})
	select {
	case <-done:
	case <-s.node.Stopped():
	case <-ctx.Done():
		return errInterrupted
	}
	return nil
}

func noSuchServer(name string) error {
	return messages.Faultf(messages.CodeNotFound, "no MCP server is named %.100q", name)
}

// A Reach is what came of trying a server with no caller's credential.
type Reach struct {
	Server string
	// Shelf is nil if the server failed, or answered that it wants a caller's token.
	Shelf *gate.Shelf
	Err   error // a *messages.Fault
}

// Reach tries every server at once, and reports on each in name order.
func (b *Toolbox) Reach(ctx context.Context) []Reach {
	servers := *b.servers.Load()
	reaches := make([]Reach, len(servers))
	var wg sync.WaitGroup
	for i, s := range servers {
		wg.Go(func() { reaches[i] = s.reach(ctx) })
	}
	wg.Wait()
	return reaches
}

func (s *server) reach(ctx context.Context) Reach {
	l, err := s.await(ctx, nil)
	switch {
	case err == nil:
		defer l.release()
		return Reach{Server: s.name, Shelf: l.listing.shelf}
	case mcp.Denied(err) && s.config.Load().Credential == config.CallerCredential:
		return Reach{Server: s.name}
	}
	return Reach{Server: s.name, Err: s.fault(err, messages.Access{})}
}
