package conversation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

const storeTimeout = 10 * time.Second

var (
	errSuperseded = messages.Faultf(messages.CodeUnavailable, "another node has taken the conversation over; try again")
	errStopping   = messages.Faultf(messages.CodeUnavailable, "the server is shutting down")
)

// restingStates are those in which it is the caller who is waited for.
var restingStates = []string{"idle", "listening", "awaiting_approval"}

type conversation struct {
	runtime *Runtime
	access  messages.Access
	journal Journal
	host    Host
	node    *tree.Node

	observer observer

	life      *life // nil until a request needs it, and again after a failure
	ended     bool
	lastError messages.Code

	listeners []messages.Listener
	left      int // listeners that the host has yet to hear of
}

// A life is the conversation from one reading of its journal to the next.
type life struct {
	rules  *rules.Conversation
	epoch  store.Epoch
	scopes map[rules.Stamp]scope
}

// A report is the result of slow work, for the life that started it.
type report struct {
	life  *life
	event rules.Event
}

type saveFailed struct {
	life *life
	err  error
}

func (c *conversation) Receive(ctx actor.Context) {
	switch msg := ctx.Message().(type) {
	case *Delivery:
		if c.life != nil && c.life.epoch < msg.Epoch {
			c.drop(errSuperseded) // what it remembers may be out of date
		}
		c.observer.delivery = msg
		c.request(msg.Requested)
		c.observer.delivery = nil
	case Notice:
		c.observer.noticed(msg)
	case report:
		if msg.life == c.life {
			c.step(msg.event)
		}
	case saveFailed:
		if msg.life == c.life {
			c.drop(c.storeFault(msg.err))
		}
	case *actor.Restarting:
		c.drop(messages.ErrInternal)
	case *actor.Stopping:
		c.dismiss(errStopping)
	}
	c.publish()
}

func (c *conversation) request(r rules.Requested) {
	if _, leaving := r.Request.(messages.Leave); leaving {
		c.listeners = slices.DeleteFunc(c.listeners, func(l messages.Listener) bool { return l == r.From })
		c.left++
		if c.life != nil {
			c.step(r)
		}
		return
	}
	if !slices.Contains(c.listeners, r.From) {
		c.listeners = append(c.listeners, r.From)
	}
	if fault := c.load(); fault != nil {
		c.drop(fault)
		return
	}
	switch r.Request.(type) {
	case messages.Delete:
		c.delete(r.From)
	case messages.Read: // an operator may, whatever has become of the caller
		c.step(r)
	default:
		// A voice call was let in once, and can last for hours.
		if withdrawn := c.runtime.Withdrawn; withdrawn != nil && withdrawn(c.access.Caller) {
			c.drop(messages.ErrNoAccess)
		} else {
			c.step(r)
		}
	}
}

// load reads the journal, unless that has been done. It holds up the mailbox,
// where nothing could be answered without it anyway.
func (c *conversation) load() *messages.Fault {
	if c.ended {
		return messages.ErrNoAccess
	}
	if c.life != nil {
		return nil
	}
	c.node.Publish(tree.Status{State: "loading", Busy: true})
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	epoch, journal, err := c.journal.Claim(ctx, c.node.ID)
	if err != nil {
		return c.storeFault(err)
	}
	c.life = &life{rules: rules.Restore(c.runtime.settings(c.access.Caller), journal), epoch: epoch}
	return nil
}

func (c *conversation) step(event rules.Event) {
	life, now := c.life, time.Now()
	c.observer.before(now, event)
	for _, effect := range life.rules.Step(now, event) {
		if c.life != life {
			return // an effect ended the conversation
		}
		c.observer.effect(effect)
		c.perform(effect)
	}
	c.observer.after(life.rules)
}

// drop is dismiss after a failure, which status then shows.
func (c *conversation) drop(fault *messages.Fault) {
	c.lastError = fault.Code
	c.dismiss(fault)
}

// dismiss forgets all that is not in the journal, and says so to the listeners.
func (c *conversation) dismiss(fault *messages.Fault) {
	c.cancelWork()
	c.observer.dropped(fault)
	c.life = nil
	for _, listener := range c.listeners {
		listener.Tell(messages.Dismissed{Fault: fault})
	}
	c.listeners = nil
}

func (c *conversation) delete(from messages.Listener) {
	c.cancelWork()
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err := c.journal.Delete(ctx, c.node.ID); err != nil {
		c.drop(c.storeFault(err))
		return
	}
	c.node.Closing("deleted")
	c.runtime.Timelines.Forget(c.node.ID)
	c.end(true)
	from.Tell(messages.Done{})
	c.dismiss(messages.ErrNoAccess)
}

func (c *conversation) revoke(fault *messages.Fault) {
	c.node.Closing("revoked")
	c.end(false)
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err := c.journal.Revoke(ctx, c.node.ID); err != nil {
		_ = c.storeFault(err) // the server will reject the credential again
	}
	c.drop(fault)
}

func (c *conversation) end(deleted bool) {
	c.ended = true
	c.host.Ended(deleted)
}

func (c *conversation) storeFault(err error) *messages.Fault {
	if errors.Is(err, store.ErrNotFound) {
		return messages.ErrNoAccess
	}
	if errors.Is(err, store.ErrFenced) {
		c.runtime.Log.Warn().Str("conversation", c.node.ID).Msg("superseded")
		return errSuperseded
	}
	c.runtime.Log.Error().Ctx(c.observer.logContext()).Err(err).Str("conversation", c.node.ID).Msg("store_failed")
	return messages.ErrStore
}

func (c *conversation) publish() {
	status := tree.Status{State: "idle", LastError: string(c.lastError)}
	if c.life != nil {
		status.State, status.Generation, status.PendingTool = c.life.rules.Activity()
		status.Busy = !slices.Contains(restingStates, status.State)
	}
	c.node.Publish(status)
	if c.left > 0 && (c.life == nil || c.life.rules.Idle()) {
		c.host.Left(c.left)
		c.left = 0
	}
}
