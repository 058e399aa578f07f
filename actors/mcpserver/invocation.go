package mcpserver

import (
	"encoding/json/jsontext"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// An Invocation is a call that the gate has allowed.
type Invocation struct {
	Access       messages.Access
	Conversation string // for the audit log
	Tool         *gate.Tool
	Arguments    string
	Approved     bool
	Input        *mcp.Input // nil unless the caller can answer the server's questions
	// Progress, if set, gets the parameters of each progress notice. It must not block.
	Progress func(params jsontext.Value)
}

// A Result is what came of an invocation.
type Result struct {
	// Verdict is the gate's last word, from just before the call was due to leave.
	Verdict gate.Verdict
	// Raw is the server's result as received, if there was one.
	Raw jsontext.Value
	// Outcome is Succeeded or Failed by Raw, with no content. Without Raw it is
	// NotRun, Failed or Unknown, with the reason.
	Outcome messages.Outcome
	// Fault is set if the server failed, which fails a turn. A refusal, a
	// time-out and a cancellation are no fault. CodeUnauthorized means that the
	// caller's own credential was rejected.
	Fault *messages.Fault
	// Error is the server's JSON-RPC error, if it gave one. It may quote the
	// arguments, so it is never logged.
	Error *jsonrpc.Error
}
