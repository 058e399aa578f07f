package rules

import (
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

// An Effect is something that the actor must do for the conversation.
type Effect interface{ effect() }

// Tell gives an output to a listener.
type Tell struct {
	To     messages.Listener
	Output messages.Output
}

// Save appends records to the journal. There is at most one at a time.
type Save struct{ Records []messages.Record }

// Begin opens a scope for slow work and starts the turn's timer.
type Begin struct{ Stamp Stamp }

// End closes a scope and cancels the work in it.
type End struct{ Stamp Stamp }

// ListTools fetches the caller's catalog.
type ListTools struct{ Stamp Stamp }

// AskModel asks the model for one reply.
type AskModel struct {
	Stamp   Stamp
	Request model.Request
	Stream  bool
}

// CallTool sends a call. [End] cancels it, unless the tool must finish.
type CallTool struct {
	Stamp     Stamp
	Ref       messages.CallRef
	Tool      *gate.Tool
	Arguments string
	Approved  bool
}

// Audit logs an attempt that was never sent. Those sent are logged on return.
type Audit struct {
	Call    messages.Call
	Verdict gate.Verdict
}

// Revoke ends the conversation for good: the caller's credential was rejected.
type Revoke struct{ Fault *messages.Fault }

func (Tell) effect()      {}
func (Save) effect()      {}
func (Begin) effect()     {}
func (End) effect()       {}
func (ListTools) effect() {}
func (AskModel) effect()  {}
func (CallTool) effect()  {}
func (Audit) effect()     {}
func (Revoke) effect()    {}
