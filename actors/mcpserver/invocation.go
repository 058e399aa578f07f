package mcpserver

import (
	"encoding/json"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

// An Invocation is a call that the gate has allowed.
type Invocation struct {
	Access       messages.Access
	Conversation string // for the audit log
	Tool         *gate.Tool
	Arguments    string
	Approved     bool
}

// A Result is what came of an invocation.
type Result struct {
	// Raw is the server's result as received, if there was one.
	Raw json.RawMessage
	// Outcome is Succeeded or Failed by Raw, with no content. Without Raw it is
	// NotRun, Failed or Unknown, with the reason.
	Outcome messages.Outcome
	// Fault is set if the server failed, which fails a turn. A refusal, a
	// time-out and a cancellation are no fault. CodeUnauthorized means that the
	// caller's own credential was rejected.
	Fault *messages.Fault
}
