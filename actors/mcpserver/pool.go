package mcpserver

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// What the toolbox tells a server's actor. It also sends leases.
type (
	release     struct{ *lease }
	reconfigure struct{} // the server has a new config
	remove      struct{} // end once the calls in flight have
	shutDown    struct{} // end now
	start       struct{}
	stop        struct{ done chan struct{} }
)

// What the actor's own work and timers tell it, about one session.
type (
	dialed struct {
		*session
		conn *mcp.Session
		err  error
	}
	listed struct {
		*session
		listing *listing
		upTo    int
		err     error
	}
	noticed struct {
		*session
		notice string
	}
	broke   struct{ *session }
	closed  struct{ *session }
	redial  struct{ *session }
	expired struct{ *session }
	probe   struct{}
)

// A pool is a server's actor.
type pool struct {
	*server
	node     *tree.Node
	spawner  actor.SpawnerContext
	settings *config.Server
	shelves  *shelver

	all     map[*session]struct{}
	current map[key]*session // those that are not retired
	queue   []*session
	closing int

	health
	skipProbe bool // the last handshake worked without the version probe
	ending    bool
}

func newPool(s *server, node *tree.Node) *pool {
	p := &pool{server: s, node: node, settings: s.config.Load(), all: map[*session]struct{}{}, current: map[key]*session{}}
	p.shelves = &shelver{server: s, policy: p.settings}
	p.stopped = s.status.Load().State == Stopped
	return p
}

func (p *pool) Receive(ctx actor.Context) {
	p.spawner = ctx
	switch msg := ctx.Message().(type) {
	case *lease:
		p.lend(msg)
	case release:
		p.takeBack(msg.lease)
	case dialed:
		p.dialed(msg)
	case listed:
		p.listed(msg)
	case noticed:
		p.noticed(msg.session, msg.notice)
	case broke:
		p.broke(msg.session)
	case closed:
		if p.owns(msg.session) {
			p.closing--
			delete(p.all, msg.session)
		}
	case redial:
		if msg.phase == pausing && p.owns(msg.session) {
			p.dial(msg.session)
		}
	case expired:
		p.expire(msg.session)
	case probe:
		p.probe()
	case *actor.Started:
		p.warm()
	case reconfigure:
		p.reconfigure()
	case start:
		p.start()
	case stop:
		p.stop(msg.done)
	case remove:
		p.ending = true
		p.retireAll(errWithdrawn)
	case shutDown, *actor.Restarting:
		p.ending = msg == shutDown{}
		p.retireAll(errReplaced)
		for s := range p.all {
			p.close(s)
		}
	default:
		return
	}
	p.admit()
	p.publish()
	if p.ending && len(p.all) == 0 {
		p.node.Stop()
	}
}

// owns is false for a session of the actor's life before a restart.
func (p *pool) owns(s *session) bool {
	_, ok := p.all[s]
	return ok
}

func (p *pool) lend(l *lease) {
	if p.ending || p.stopped || (l.access != nil && !gate.Reaches(l.access.Caller, *p.settings)) {
		l.refuse(errWithdrawn)
		return
	}
	k, header := p.identify(l.access)
	s := p.current[k]
	if spare := p.current[key{}]; s == nil && spare != nil && len(header) == 0 {
		delete(p.current, spare.key)
		s, spare.key, p.current[k] = spare, k, spare
	}
	if s == nil {
		// Trying a remote server again costs little. A process is left to the probe.
		if p.failed && isLocal(p.settings) {
			l.refuse(p.cause)
			return
		}
		s = p.enqueue(k)
		s.header = header
	}
	l.session, l.changes = s, s.changes
	s.leases++
	if s.fresh(p.settings.Refresh.Duration()) {
		l.grant()
		return
	}
	s.waiting = append(s.waiting, l)
	p.list(s)
}

func (p *pool) takeBack(l *lease) {
	s := l.session
	if !p.owns(s) {
		return
	}
	s.leases--
	s.lastUsed = time.Now()
	s.waiting = slices.DeleteFunc(s.waiting, func(w *lease) bool { return w == l })
	if answer, ok := errors.AsType[*jsonrpc.Error](l.failure); ok && answer.Code == jsonrpc.CodeInvalidParams {
		s.changes++ // the tool may be gone
	}
	if s.retired || spent(l.failure) || (s.phase == queued && s.leases == 0) {
		p.retire(s, errReplaced)
	}
}

// spent reports whether err shows that a session is of no more use.
func spent(err error) bool {
	return errors.Is(err, mcp.ErrSessionLost) || errors.Is(err, mcp.StatusError(http.StatusUnauthorized))
}

func (p *pool) enqueue(k key) *session {
	s := &session{key: k, lastUsed: time.Now()}
	s.life, s.end = context.WithCancel(p.box.life)
	s.serving, s.retire = context.WithCancel(s.life)
	p.all[s], p.current[k] = struct{}{}, s
	p.queue = append(p.queue, s)
	return s
}

func (p *pool) reconfigure() {
	before := p.settings
	p.settings = p.config.Load()
	p.shelves = &shelver{server: p.server, policy: p.settings}
	if reflect.DeepEqual(route(before), route(p.settings)) {
		for s := range p.all {
			s.changes++ // its tools are to be shelved under the new policy
		}
		return
	}
	p.retireAll(errReplaced)
	p.heal()
	p.listing = nil
	p.warm()
}

// route is the part of a config that a session depends on.
func route(s *config.Server) []any {
	return []any{s.Endpoint, s.Credential, s.Headers, s.ForwardHeaders, s.Command, s.Dir, s.Env, s.Shared}
}
