package speech

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/coder/websocket"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/speech/relay"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/upstream/realtime"
)

const (
	dialTimeout  = 5 * time.Second
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// settleTime is how long a session must last, if it answers nothing, for its
	// loss to be a new outage rather than more of the last.
	settleTime = time.Second
)

// The actor's messages, beside [ending].
type (
	dial   struct{}
	ping   struct{}
	tick   struct{}
	dialed struct {
		endpoint config.Fallback
		conn     *websocket.Conn
		err      error
		timedOut bool
	}
	lost struct {
		upstream *socket
		cause    string
	}
)

// A line is the actor: it keeps a call supplied with an upstream.
type line struct {
	board *Switchboard
	call  *call
	log   zerolog.Logger
	node  *tree.Node

	upstream    *socket
	connectedAt time.Time
	outageAt    time.Time
	attempts    int // in this outage
	lastError   string

	cancelDial context.CancelFunc // nil unless a dial is under way
	pinger     *time.Timer
	deadline   *time.Timer
	over       bool
}

func (l *line) on(node *tree.Node) actor.Actor {
	if l.node == nil {
		l.node = node
	}
	return l
}

func (l *line) Receive(ctx actor.Context) {
	switch msg := ctx.Message().(type) {
	case *actor.Started:
		l.start()
	case dial:
		l.dial()
	case dialed:
		l.dialed(msg)
	case lost:
		if msg.upstream == l.upstream && !l.over {
			l.lose(msg.cause)
		}
	case ping:
		l.ping()
	case tick:
		l.call.step((*relay.Relay).Tick)
	case ending:
		l.end(msg)
	}
	state := "connected"
	if l.upstream == nil {
		state = "dialing"
	}
	l.node.Publish(tree.Status{State: state, LastError: l.lastError})
}

func (l *line) start() {
	if l.deadline != nil {
		l.end(crashed) // a relay has no journal; the client resumes by reconnecting
		return
	}
	l.deadline = l.node.After(l.board.MaxCall, tooLong)
	l.pinger = l.node.After(l.board.Config.PingInterval.Duration(), ping{})
	l.outageAt = time.Now()
	l.dial()
}

// round is the order in which upstreams are tried. The first gets two tries,
// since a session that has expired says nothing against it.
func (l *line) round() []config.Fallback {
	cfg := l.board.Config
	first := config.Fallback{URL: cfg.URL, APIKey: cfg.APIKey, ToolCalling: cfg.ToolCalling}
	return append([]config.Fallback{first, first}, cfg.Fallbacks...)
}

func (l *line) dial() {
	if l.over {
		return
	}
	round := l.round()
	endpoint := round[l.attempts%len(round)]
	l.attempts++
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	l.cancelDial = cancel
	l.node.Go(func() any {
		conn, err := realtime.Dial(ctx, endpoint.URL, endpoint.APIKey)
		return dialed{endpoint, conn, err, ctx.Err() != nil}
	})
}

func (l *line) dialed(d dialed) {
	l.cancelDial()
	l.cancelDial = nil
	switch {
	case l.over:
		if d.err == nil {
			newSocket(d.conn).close(websocket.StatusNormalClosure, hungUp.reason)
		}
		l.node.Stop()
	case d.err != nil:
		if d.timedOut && l.attempts%len(l.round()) == 1 {
			l.attempts++ // a second such wait would keep the caller from the fallbacks
		}
		l.retry(d.err.Error())
	default:
		if !l.connectedAt.IsZero() {
			l.call.visit.Notify(conversation.Reconnected{LostAt: l.outageAt})
		}
		upstream := newSocket(d.conn)
		l.upstream, l.connectedAt = upstream, time.Now()
		l.call.step(func(r *relay.Relay) {
			l.call.upstream, l.call.key = upstream, d.endpoint.APIKey
			r.Connected(d.endpoint.ToolCalling == config.Marker)
		})
		go l.node.Do(l.board.lookout.watch(l.call, upstream).run) // a worker would bring a large stack
	}
}

func (l *line) lose(cause string) {
	l.call.step(func(r *relay.Relay) {
		if greeted, answered := r.Progress(); answered || (greeted && time.Since(l.connectedAt) > settleTime) {
			l.outageAt, l.attempts = time.Now(), 0
		}
		r.Disconnected()
		l.call.upstream = nil
	})
	l.upstream.close(websocket.StatusGoingAway, "redialing")
	l.upstream = nil
	l.retry(cause)
}

// retry dials again after a jittered backoff, until every upstream has been
// tried and the time for redialing is up.
func (l *line) retry(cause string) {
	l.lastError = cause
	l.log.Warn().Str("cause", cause).Int("attempts", l.attempts).Msg("speech_upstream_lost")
	rounds := l.attempts / len(l.round())
	if rounds > 0 && time.Since(l.outageAt) > l.board.Config.RedialTimeout.Duration() {
		l.end(noUpstream(cause))
		return
	}
	var wait time.Duration
	if l.attempts > 0 {
		wait = min(firstBackoff<<min(rounds, 8), maxBackoff)
		wait = wait/2 + rand.N(wait/2)
	}
	l.node.After(wait, dial{})
}

func (l *line) ping() {
	if l.over {
		return
	}
	interval := l.board.Config.PingInterval.Duration()
	l.pinger.Reset(interval)
	check := func(s *socket, dead any) {
		l.node.Go(func() any {
			if s.alive(interval) {
				return nil
			}
			return dead
		})
	}
	select {
	case <-l.call.started: // or the answer may wait unread
		check(l.call.client, clientSilent)
	default:
	}
	if l.upstream != nil {
		check(l.upstream, lost{l.upstream, "it did not answer a ping"})
	}
}

func (l *line) end(e ending) {
	if l.over && e != crashed { // a crash may have cut the first ending short
		return
	}
	l.over = true
	l.node.Closing(e.reason)
	l.deadline.Stop()
	l.pinger.Stop()
	l.call.step(func(r *relay.Relay) {
		l.call.over = true
		defer l.call.visit.Close()
		r.Hangup(e.fault)
	})
	l.call.client.close(e.code, e.reason)
	if l.upstream != nil {
		l.upstream.close(websocket.StatusNormalClosure, hungUp.reason)
	}
	l.log.Info().Str("reason", e.reason).Msg("call_ended")
	if l.cancelDial != nil {
		l.cancelDial() // and stop when it has returned, in case it connected
		return
	}
	l.node.Stop()
}
