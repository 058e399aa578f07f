package mcpserver

import (
	"slices"
	"time"
)

// maxRemoteSessions bounds a remote server's sessions, as max_processes does a
// local one's.
const maxRemoteSessions = 10_000

// admit dials the queued sessions that there is room for, and makes room for
// the rest by closing those that have been idle longest.
func (p *pool) admit() {
	limit := maxRemoteSessions
	if isLocal(p.settings) {
		if p.closing > 0 {
			return // a process on its way out may hold a port or a lock
		}
		limit = p.settings.MaxProcesses
	}
	for len(p.queue) > 0 && len(p.all)-len(p.queue) < limit {
		s := p.queue[0]
		p.queue = p.queue[1:]
		p.dial(s)
	}
	for len(p.queue) > p.closing {
		idlest := p.idlest()
		if idlest == nil {
			return
		}
		p.retire(idlest, errReplaced)
	}
}

func (p *pool) idlest() *session {
	var idlest *session
	for _, s := range p.current {
		if s.phase == open && s.leases == 0 && (idlest == nil || s.lastUsed.Before(idlest.lastUsed)) {
			idlest = s
		}
	}
	return idlest
}

// expire closes a session that has been idle for long enough, or looks again
// when it may have been.
func (p *pool) expire(s *session) {
	if s.phase != open || !p.owns(s) {
		return
	}
	left := p.settings.IdleTTL.Duration()
	if s.leases == 0 && !s.relisting {
		left -= time.Since(s.lastUsed)
	}
	if left <= 0 {
		p.retire(s, errReplaced)
		return
	}
	s.timer = p.node.After(left, expired{s})
}

// retire takes a session out of service. Calls in flight keep it open.
func (p *pool) retire(s *session, why error) {
	if !s.retired {
		s.retired = true
		s.retire()
		delete(p.current, s.key)
		s.refuseWaiting(why)
	}
	if s.leases == 0 || s.phase != open {
		p.close(s)
	}
}

func (p *pool) retireAll(why error) {
	for _, s := range p.current {
		p.retire(s, why)
	}
}

func (p *pool) close(s *session) {
	was := s.phase
	if was == closing {
		return
	}
	s.phase = closing
	s.end()
	if s.timer != nil {
		s.timer.Stop()
	}
	if was == queued {
		p.queue = slices.DeleteFunc(p.queue, func(q *session) bool { return q == s })
		delete(p.all, s)
		return
	}
	p.closing++
	if was != dialing { // or else when the attempt comes back
		p.hangUp(s)
	}
}

func (p *pool) hangUp(s *session) {
	conn, process := s.conn, s.child
	p.node.Go(func() any {
		if conn != nil {
			conn.Close()
		}
		if process != nil {
			process.Stop()
		}
		return closed{s}
	})
}
