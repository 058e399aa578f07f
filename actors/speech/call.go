// Package speech is the actor behind a voice call. It owns the call's lifetime:
// it dials and redials the upstream, pings both peers, and ends the call.
//
// Frames do not go through its mailbox, where audio would wait and an interrupt
// would wait behind audio. The two sockets' readers and the conversation each
// step the call's [relay.Relay] themselves, under a lock that is never held
// across I/O.
package speech

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/coder/websocket"
	"github.com/rs/zerolog"

	"github.com/vocerod/vocerod/actors/directory"
	"github.com/vocerod/vocerod/actors/speech/relay"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// A Switchboard is what all calls share.
type Switchboard struct {
	Tree    *tree.Tree
	Config  config.Speech
	MaxCall time.Duration
	Log     zerolog.Logger

	lookout lookout
	calls   sync.Map // of *tree.Node
}

// hangUpTimeout bounds the wait for calls to end.
const hangUpTimeout = time.Second

// A client's first frames wait in its socket for an upstream. After slowStart they
// are read all the same, or its pings and its hanging up would go unnoticed.
const slowStart = time.Second

// HangUp ends every call, telling its client to call again.
func (s *Switchboard) HangUp() {
	for node := range s.calls.Range {
		node.(*tree.Node).Send(shuttingDown)
	}
	giveUp := time.After(hangUpTimeout)
	for node := range s.calls.Range {
		select {
		case <-node.(*tree.Node).Stopped():
		case <-giveUp:
			return
		}
	}
}

// Answer starts a call. serve relays it until it ends and has closed conn and
// visit. A strict client takes an unknown event for an error, and so is told
// nothing of running tools.
func (s *Switchboard) Answer(conn *websocket.Conn, visit *directory.Visit, strict bool) (serve func()) {
	id := rand.Text()[:10]
	c := &call{lookout: &s.lookout, visit: visit, client: newSocket(conn), strict: strict, started: make(chan struct{})}
	visit.Listener = c

	c.mu.Lock()
	c.relay = relay.New((*ports)(c), id, s.Config.Session)
	origin := telemetry.WithOrigin(context.Background(), visit.Origin())
	line := &line{board: s, call: c, log: s.Log.With().Ctx(origin).Str("conversation", visit.ID).Str("call", id).Logger()}
	c.node = s.Tree.Spawn(tree.Spec{Kind: tree.Speech, ID: id, Parent: visit.ID}, func(node *tree.Node) actor.Actor {
		return line.on(node)
	})
	c.mu.Unlock()
	s.calls.Store(c.node, nil)

	return func() {
		defer s.calls.Delete(c.node)
		select {
		case <-c.started:
		case <-time.After(slowStart):
		}
		c.node.Do(s.lookout.watch(c, c.client).run)
		<-c.node.Stopped()
		<-c.client.closed
	}
}

// A call is the part of a voice call that frames go through.
type call struct {
	lookout *lookout
	client  *socket
	strict  bool
	started chan struct{}

	mu       sync.Mutex
	node     *tree.Node
	relay    *relay.Relay
	visit    *directory.Visit
	upstream *socket         // nil between sessions
	key      messages.Secret // of the latest upstream
	wake     *time.Timer
	isOpen   bool // started has been closed
	over     bool
	moments  moments
}

// step runs a step of the relay, unless the call is over.
func (c *call) step(step func(*relay.Relay)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.over {
		step(c.relay)
	}
	if !c.isOpen && (c.over || c.relay.Begun()) {
		c.isOpen = true
		close(c.started)
	}
}

// Tell implements [messages.Listener]. The call is silent by the time that the
// conversation acknowledges an interrupt.
func (c *call) Tell(output messages.Output) {
	c.step(func(r *relay.Relay) {
		switch o := output.(type) {
		case messages.Dismissed:
			c.node.Send(dismissed(o.Fault))
			return
		case messages.ToolStarted, messages.ToolFinished:
			if c.strict {
				return
			}
		}
		r.FromConversation(output)
	})
}

// awaitStart holds back a client's frame that would push its first words out of
// the relay's backlog. It reports whether the call had begun.
func (c *call) awaitStart(size int) bool {
	c.mu.Lock()
	begun, fits := c.isOpen, c.relay.HasRoom(size)
	c.mu.Unlock()
	if !fits {
		<-c.started
	}
	return begun
}

// awaitRoom holds a reader back while a socket that it fills is full.
func (c *call) awaitRoom() {
	c.mu.Lock()
	upstream := c.upstream
	c.mu.Unlock()
	if !c.client.awaitRoom() {
		c.node.Send(clientStuck)
	}
	if upstream != nil && !upstream.awaitRoom() {
		c.node.Send(lost{upstream, "it stopped reading"})
	}
}

// ports are a call as its relay sees it, with the lock held.
type ports call

func (p *ports) Now() time.Time      { return time.Now() }
func (p *ports) Redial(cause string) { p.node.Send(lost{p.upstream, cause}) }

func (p *ports) ToUpstream(frame realtime.Frame) { p.upstream.send(frame) }

func (p *ports) ToClient(frame realtime.Frame) {
	p.client.send(frame.Without(p.key))
	p.moments.sent(frame, p.visit)
}

func (p *ports) ToConversation(request messages.Request) {
	p.moments.reported(request)
	p.visit.Send(request)
}

func (p *ports) DropSpeech() {
	p.client.drop(func(frame realtime.Frame) bool { return frame.Speech })
}

func (p *ports) Wake(after time.Duration) {
	if p.wake != nil {
		p.wake.Stop()
	}
	p.wake = p.node.After(after, tick{})
}
