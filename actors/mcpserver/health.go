package mcpserver

import (
	"errors"
	"time"

	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// A failed server is probed after firstProbe, and then ever more rarely.
const (
	firstProbe  = 5 * time.Second
	rarestProbe = time.Minute
)

// health is how a server is doing as a whole.
type health struct {
	stopped bool // by the operator
	failed  bool
	cause   error    // of the last failure, until something works
	listing *listing // the latest, whoever's it was

	probeAfter time.Duration
	probeTimer *time.Timer
	stopping   []chan struct{} // closed when no session is left
}

// fail records that a session could not be opened or listed.
func (p *pool) fail(s *session, err error) {
	if p.box.life.Err() != nil {
		return
	}
	// A server that turns one caller away, or wants a credential that the spare
	// session cannot have, is up.
	if mcp.Denied(err) && (len(s.header) > 0 || p.settings.Credential == config.CallerCredential) {
		p.heal()
		return
	}
	if !p.failed {
		p.log.Warn().Str("cause", cause(err)).Msg("mcp_server_failed")
	}
	p.failed, p.cause = true, err
	if p.probeTimer == nil {
		p.probeAfter = min(max(2*p.probeAfter, firstProbe), rarestProbe)
		p.probeTimer = p.node.After(p.probeAfter, probe{})
	}
}

var errLost = errors.New("a process ended unasked; the log has its exit status")

// broke makes way for a new process. One that dies before it has listed its tools
// is left to fail the attempt or the listing.
func (p *pool) broke(s *session) {
	if s.phase == open && s.listing != nil && p.owns(s) {
		p.log.Warn().Msg("child_lost")
		p.cause = errLost
		p.retire(s, errReplaced)
	}
}

func (p *pool) heal() {
	if p.probeTimer != nil {
		p.probeTimer.Stop()
	}
	p.failed, p.cause, p.probeAfter, p.probeTimer = false, nil, 0, nil
}

func (p *pool) probe() {
	p.probeTimer = nil
	if !p.failed {
		return
	}
	p.openSpare()
	if spare := p.current[key{}]; spare != nil {
		p.list(spare) // it may have been open all along, if another session failed
	}
}

func (p *pool) warm() {
	if p.settings.Credential != config.CallerCredential {
		p.openSpare()
	}
}

func (p *pool) openSpare() {
	if p.current[key{}] == nil && !p.stopped && !p.ending && p.box.life.Err() == nil {
		p.enqueue(key{})
	}
}

func (p *pool) start() {
	if p.stopped || p.failed {
		p.box.announce(Change{})
	}
	p.stopped = false
	p.heal()
}

func (p *pool) stop(done chan struct{}) {
	p.stopped = true
	p.stopping = append(p.stopping, done)
	p.heal()
	p.retireAll(errWithdrawn)
	p.box.announce(Change{})
}

func (p *pool) state() State {
	switch {
	case p.stopped:
		return Stopped
	case p.failed:
		return Failed
	case len(p.current) == 0:
		return Idle
	}
	for _, s := range p.current {
		if s.listing != nil {
			return Ready
		}
	}
	return Starting
}

func (p *pool) publish() {
	status := Status{Name: p.name, State: p.state(), Sessions: len(p.all)}
	if p.cause != nil {
		status.Cause = cause(p.cause)
	}
	if p.listing != nil {
		status.Shelf = p.listing.shelf
	}
	if status != *p.status.Load() {
		p.status.Store(new(status))
		p.node.Publish(tree.Status{State: string(status.State), LastError: status.Cause})
	}
	if len(p.all) == 0 || !p.stopped {
		for _, done := range p.stopping {
			close(done)
		}
		p.stopping = nil
	}
}
