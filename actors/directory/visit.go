package directory

import (
	"time"

	"github.com/vocerod/vocerod/actors/conversation"
	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/internal/telemetry"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/store"
)

// A Visit is one listener's stay at a conversation, which it keeps in memory.
// It is for one goroutine at a time, and must be closed.
type Visit struct {
	ID     string // the conversation's
	Caller messages.Caller
	// Listener gets the outputs. Set it before the first Send.
	Listener messages.Listener

	node   *tree.Node // nil if the conversation is on another member
	remote Remote
	epoch  store.Epoch
	origin *telemetry.Origin
}

// Send makes a request of the conversation.
func (v *Visit) Send(request messages.Request) {
	if v.remote != nil {
		v.remote.Send(v.Listener, request)
		return
	}
	requested := rules.Requested{From: v.Listener, Request: request}
	v.node.Send(&conversation.Delivery{Requested: requested, Origin: v.origin, SentAt: time.Now(), Epoch: v.epoch})
}

// Origin returns the request that began the visit.
func (v *Visit) Origin() *telemetry.Origin { return v.origin }

// Notify adds to the conversation's timeline. It is safe for concurrent use.
func (v *Visit) Notify(notice conversation.Notice) {
	if v.remote != nil {
		v.remote.Notify(notice)
		return
	}
	v.node.Send(notice)
}

// Close ends the visit, and interrupts its turn if that is still running.
func (v *Visit) Close() { v.Send(messages.Leave{}) }
