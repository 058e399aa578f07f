// Package fake has the servers that stand behind vocerod in tests: a model, MCP
// tool servers, a speech upstream, a login backend and an OIDC issuer.
//
// Each listens on loopback until its test ends, records what it is sent, and has
// a Config method that returns the YAML which points vocerod at it.
package fake

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/vocerod/vocerod/e2e/await"
)

// object is JSON under construction.
type object = map[string]any

// Serve starts a server that does something no other fake does, and returns its URL.
func Serve(t testing.TB, h http.HandlerFunc) string { return serve(t, h).URL }

func serve(t testing.TB, h http.Handler) *httptest.Server {
	s := httptest.NewServer(h)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func encode(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // the client may have hung up
}

// A record is a list that handlers add to while a test reads it.
type record[T any] struct {
	mu    sync.Mutex
	items []T
}

// add returns the new length.
func (r *record[T]) add(item T) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
	return len(r.items)
}

func (r *record[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

// A Gate holds a model's reply or a tool's call until the test opens it.
type Gate struct {
	// Deaf makes those who wait ignore cancellation, and so answer late.
	Deaf bool

	t                  testing.TB
	reached, cancelled chan struct{}
	opened             context.Context // also done when the test ends
	open               func()
}

// NewGate returns a closed gate.
func NewGate(t testing.TB) *Gate {
	g := &Gate{t: t, reached: make(chan struct{}, 1024), cancelled: make(chan struct{}, 1024)}
	g.opened, g.open = context.WithCancel(t.Context())
	return g
}

// Open lets everyone through, from now on.
func (g *Gate) Open() { g.open() }

// Reached waits for one more arrival at the gate.
func (g *Gate) Reached() {
	g.t.Helper()
	await.Receive(g.t, "a request to reach the gate", g.reached)
}

// Cancelled waits until one more of those who wait has been cancelled.
func (g *Gate) Cancelled() {
	g.t.Helper()
	await.Receive(g.t, "the request at the gate to be cancelled", g.cancelled)
}

// Pass waits at the gate, and reports whether to go on. A nil gate is open.
func (g *Gate) Pass(ctx context.Context) bool {
	if g == nil {
		return true
	}
	g.reached <- struct{}{}
	select {
	case <-g.opened.Done():
		return true
	case <-ctx.Done():
		g.cancelled <- struct{}{}
	}
	if g.Deaf {
		<-g.opened.Done()
	}
	return g.Deaf
}
