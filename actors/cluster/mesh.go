package cluster

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const (
	heartbeat  = time.Second
	maxSilence = 5 // heartbeats
)

var (
	errSilent       = errors.New("the peer has gone silent")
	errDisconnected = errors.New("the connection has ended")
)

// A mesh is a member's links. Any goroutine may dial; the other methods are
// called from one mailbox.
type mesh struct {
	post func(peer string, envelope []byte)
	// accept gets the frames of streams that have no end here.
	accept func(s stream, body any)
	log    zerolog.Logger

	mu     sync.Mutex
	links  map[uint64]*link
	dialed map[string]*link // by peer
}

func newMesh(post func(string, []byte), accept func(stream, any), log zerolog.Logger) *mesh {
	return &mesh{post: post, accept: accept, log: log, links: map[uint64]*link{}, dialed: map[string]*link{}}
}

// dial returns a new stream to a peer.
func (m *mesh) dial(peer string) stream {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.dialed[peer]
	if l == nil {
		l = newLink(rand.Uint64(), peer, true, m.post)
		m.links[l.id], m.dialed[peer] = l, l
	}
	return l.newStream()
}

func (m *mesh) deliver(peer string, data []byte) {
	e, ok := decodeEnvelope(data)
	if !ok {
		return
	}
	l := m.linkFor(peer, e)
	if l == nil {
		if e.seq != 0 {
			m.post(peer, envelope{link: e.link}.encode())
		}
		return
	}
	switch f, err := l.read(e); {
	case err != nil:
		m.close(l, err)
	case f.Stream != 0:
		if end := l.end(f.Stream); end != nil {
			end.receive(f.Body)
		} else if !l.dialed {
			m.accept(stream{l, f.Stream}, f.Body)
		}
	}
}

func (m *mesh) linkFor(peer string, e envelope) *link {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.links[e.link] == nil && e.flags&flagDial != 0 {
		m.links[e.link] = newLink(e.link, peer, false, m.post)
	}
	return m.links[e.link]
}

// beat shows each peer that this member is alive, and that nothing is missing.
// It is also how a peer learns of a link that was closed here.
func (m *mesh) beat() {
	for _, l := range m.all() {
		if l.silence++; l.silence > maxSilence {
			m.close(l, errSilent)
		}
		l.send(frame{})
	}
}

func (m *mesh) disconnect(peer string) {
	for _, l := range m.all() {
		if l.peer == peer {
			m.close(l, errDisconnected)
		}
	}
}

func (m *mesh) all() []*link {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.links))
}

func (m *mesh) close(l *link, cause error) {
	m.mu.Lock()
	delete(m.links, l.id)
	if l.dialed {
		delete(m.dialed, l.peer)
	}
	m.mu.Unlock()
	m.log.Info().Str("peer", l.peer).Str("cause", cause.Error()).Msg("link_closed")
	l.close()
}
