package directory

import (
	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/actors/tree"
	"github.com/vocerod/vocerod/messages"
)

// A Visit is one listener's stay at a conversation, which it keeps in memory.
// It is for one goroutine at a time, and must be closed.
type Visit struct {
	ID     string // the conversation's
	Caller messages.Caller
	// Listener gets the outputs. Set it before the first Send.
	Listener messages.Listener

	node *tree.Node
}

// Send makes a request of the conversation.
func (v *Visit) Send(request messages.Request) {
	v.node.Send(rules.Requested{From: v.Listener, Request: request})
}

// Close ends the visit, and interrupts its turn if that is still running.
func (v *Visit) Close() { v.Send(messages.Leave{}) }
