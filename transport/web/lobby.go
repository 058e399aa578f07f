package web

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// A lobby holds the connections that have no request in a handler. Anyone can
// open those, and they must not use up the descriptors that the work needs.
type lobby struct {
	size int
	log  zerolog.Logger

	mu      sync.Mutex
	open    map[net.Conn]*list.Element // nil while it is being served
	waiting list.List                  // of net.Conn, longest first
}

type connKey struct{}

// LimitWaiting makes a server keep at most size connections that wait for a
// request, by closing the one that has waited longest. So whoever opens many
// cannot keep others out.
func LimitWaiting(server *http.Server, size int, log zerolog.Logger) {
	l := &lobby{size: size, log: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute}), open: map[net.Conn]*list.Element{}}
	next := server.Handler
	server.ConnState = l.track
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(connKey{}).(net.Conn)
		l.setWaiting(conn, false)
		defer l.setWaiting(conn, true) // the rest of its body may be slow to come
		next.ServeHTTP(w, r)
	})
}

func (l *lobby) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		l.mu.Lock()
		l.open[conn] = nil
		l.mu.Unlock()
		l.setWaiting(conn, true)
	case http.StateClosed, http.StateHijacked:
		l.mu.Lock()
		defer l.mu.Unlock()
		if place := l.open[conn]; place != nil {
			l.waiting.Remove(place)
		}
		delete(l.open, conn)
	default:
	}
}

func (l *lobby) setWaiting(conn net.Conn, waiting bool) {
	if surplus := l.move(conn, waiting); surplus != nil {
		l.log.Warn().Int("max_connections", l.size).Msg("closing_idle_connections")
		_ = surplus.Close() // its client may have done so
	}
}

// move returns the connection that there is no more room for, if any.
func (l *lobby) move(conn net.Conn, waiting bool) (surplus net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch place, open := l.open[conn]; {
	case !open:
	case waiting:
		l.open[conn] = l.waiting.PushBack(conn)
	default:
		l.waiting.Remove(place)
		l.open[conn] = nil
	}
	if l.waiting.Len() > l.size {
		surplus = l.waiting.Remove(l.waiting.Front()).(net.Conn)
		delete(l.open, surplus)
	}
	return surplus
}
