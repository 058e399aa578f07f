package tree

import (
	"container/list"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/vocerod/vocerod/internal/telemetry"
)

// A Node is the address of one actor, and what that actor last said of itself.
// It is safe for concurrent use.
type Node struct {
	Spec

	tree    *Tree
	pid     *actor.PID
	mailbox actor.Mailbox
	started time.Time

	// The tree's lock guards these.
	place place
	busy  *list.Element

	mu          sync.Mutex
	status      Status
	changed     time.Duration // its age when its state last changed
	restarts    int
	closeReason string
	stopped     chan struct{} // made when first needed, as most actors are idle
}

// A Status is what an actor says of itself. It holds no transcript or secret.
type Status struct {
	State       string
	Busy        bool // it has work in hand that ought to end soon
	Generation  uint64
	PendingTool string
	PID         int
	LastError   string
}

// Send puts a message in the actor's mailbox, which has no limit: admit or
// refuse work before sending it. A message to a stopped actor is dropped.
func (n *Node) Send(message any) { n.tree.system.Root.Send(n.pid, message) }

// After sends a message later, unless the timer is stopped first.
func (n *Node) After(d time.Duration, message any) *time.Timer {
	return time.AfterFunc(d, func() { n.Send(message) })
}

// Stop ends the actor once it has handled what is in its mailbox now.
func (n *Node) Stop() { n.tree.system.Root.Poison(n.pid) }

// Closing records why the actor is about to end. The first reason given stands.
func (n *Node) Closing(reason string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closeReason == "" {
		n.closeReason = reason
	}
}

// Stopped is closed when the actor has ended.
func (n *Node) Stopped() <-chan struct{} { return n.stopSignal() }

func (n *Node) stopSignal() chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped == nil {
		n.stopped = make(chan struct{})
	}
	return n.stopped
}

// Publish replaces the actor's status. Only the actor calls it.
func (n *Node) Publish(status Status) {
	n.mu.Lock()
	was := n.status
	if n.status = status; status.State != was.State {
		n.changed = time.Since(n.started)
	}
	n.mu.Unlock()
	if status.Busy != was.Busy {
		n.tree.setBusy(n, status.Busy)
	}
}

// Go runs slow work outside the mailbox and sends the actor what it returns,
// unless that is nil. A panic in the work restarts the actor, as one of its own
// would.
func (n *Node) Go(work func() any) { crew.Schedule(func() { n.Do(work) }) }

// Do is [Node.Go] on the caller's goroutine.
func (n *Node) Do(work func() any) {
	defer func() {
		if cause := recover(); cause != nil {
			n.Send(crash{cause, debug.Stack()})
		}
	}()
	if result := work(); result != nil {
		n.Send(result)
	}
}

type crash struct {
	cause any
	stack []byte
}

// An incarnation is one life of an actor, from a start to a panic or a stop.
type incarnation struct {
	node  *Node
	actor actor.Actor
}

func (i *incarnation) Receive(ctx actor.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			i.node.noteCrash(cause)
			panic(cause) // for the supervisor
		}
	}()
	switch msg := ctx.Message().(type) {
	case crash:
		panic(msg)
	case *actor.Stopped:
		defer close(i.node.stopSignal())
		defer i.node.tree.remove(i.node)
	}
	i.actor.Receive(ctx)
}

func (n *Node) noteCrash(cause any) {
	c, ok := cause.(crash)
	if !ok {
		c = crash{cause, debug.Stack()}
	}
	n.tree.log.Error().Str("kind", string(n.Kind)).Str("actor", n.ID).
		Str("panic", fmt.Sprint(c.cause)).Bytes("stack", c.stack).Msg("actor_crashed")
	telemetry.CountRestart(string(n.Kind))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.restarts++
}
