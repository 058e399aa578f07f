package mcpserver

import (
	"context"
	"crypto/sha256"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/vocerod/vocerod/actors/child"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A session is the pool's record of one connection, from the first wish for it
// to its close.
type session struct {
	key    key
	header http.Header // the caller's part
	life   context.Context
	end    context.CancelFunc
	// serving ends when the session is retired.
	serving context.Context
	retire  context.CancelFunc

	phase    phase
	retired  bool // it takes no new leases, and closes with its last one
	attempts int
	pauses   *backoff.ExponentialBackOff
	child    *child.Child
	conn     *mcp.Session

	listing    *listing
	listedAt   time.Time
	relisting  bool
	changes    int // change notices so far
	listedUpTo int // how many of them the listing reflects

	waiting  []*lease
	leases   int
	lastUsed time.Time
	timer    *time.Timer

	// catalog keeps the caller's interned catalog alive between turns. Lease
	// holders set it.
	catalog atomic.Pointer[gate.Catalog]
}

type phase int

const (
	queued  phase = iota // for room
	dialing              // an attempt is under way
	pausing              // between attempts
	open
	closing
)

// A key says whose a session is. The zero key is for the session of a shared
// server, and for the spare, which is opened ahead of need and given to the
// first caller who brings no credential.
type key struct {
	principal  messages.Principal
	credential [sha256.Size]byte
}

// identify returns the key of a caller's session, and the headers that the
// caller brings to it.
func (p *pool) identify(access *messages.Access) (key, http.Header) {
	if access == nil {
		return key{}, nil
	}
	k := key{principal: access.Caller.Principal}
	var header http.Header
	if !isLocal(p.settings) {
		header = forwarded(p.settings, access.Servers[p.name])
	}
	if p.settings.Credential == config.CallerCredential {
		if header == nil {
			header = http.Header{}
		}
		header.Set("Authorization", "Bearer "+access.Caller.Token.Reveal())
	}
	if len(header) > 0 {
		hash := sha256.New()
		_ = header.Write(hash) // in order of name
		hash.Sum(k.credential[:0])
	} else if p.settings.Shared {
		k = key{}
	}
	return k, header
}

// forwarded returns the supplied headers that may go to the server. None
// replaces one that is configured.
func forwarded(settings *config.Server, supplied http.Header) http.Header {
	if len(supplied) == 0 {
		return nil
	}
	header := http.Header{}
	for _, name := range settings.ForwardHeaders {
		if values := supplied.Values(name); len(values) > 0 {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	for name := range settings.Headers {
		header.Del(name)
	}
	return header
}

func isLocal(settings *config.Server) bool { return len(settings.Command) > 0 }

func (s *session) fresh(maxAge time.Duration) bool {
	return s.listing != nil && s.listedUpTo == s.changes && time.Since(s.listedAt) < maxAge
}

func (s *session) refuseWaiting(err error) {
	for _, l := range s.waiting {
		l.refuse(err)
	}
	s.waiting = nil
}
