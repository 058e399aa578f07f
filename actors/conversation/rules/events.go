package rules

import (
	"encoding/json/jsontext"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

// A Stamp ties slow work to the turn and generation that started it.
type Stamp struct {
	Task       uint64
	Generation uint64
}

// An Event is something that has happened to a conversation.
type Event interface{ event() }

// Requested is a request from a surface.
type Requested struct {
	From    messages.Listener
	Request messages.Request
}

// ToolsListed answers [ListTools].
type ToolsListed struct {
	Stamp   Stamp
	Catalog *gate.Catalog
	Fault   *messages.Fault
}

// ModelText is a piece of the reply to a streamed [AskModel].
type ModelText struct {
	Stamp Stamp
	Text  string
}

// ModelReplied answers [AskModel].
type ModelReplied struct {
	Stamp Stamp
	Reply model.Reply
	Fault *messages.Fault
}

// CallReturned answers [CallTool], once, even if the call was cancelled.
type CallReturned struct {
	Stamp Stamp
	Ref   messages.CallRef
	// Result is the server's, if there is one; without it, Outcome says why.
	Result  jsontext.Value
	Outcome messages.Outcome
	Fault   *messages.Fault
	Verdict gate.Verdict // the gate looks again as a call leaves
}

// TimedOut says that a scope opened by [Begin] has had its time.
type TimedOut struct{ Stamp Stamp }

// Saved answers [Save]. A save that fails has no event: the conversation must
// be dropped and restored from its journal.
type Saved struct{}

func (Requested) event()    {}
func (ToolsListed) event()  {}
func (ModelText) event()    {}
func (ModelReplied) event() {}
func (CallReturned) event() {}
func (TimedOut) event()     {}
func (Saved) event()        {}
