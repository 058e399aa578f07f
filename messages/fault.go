package messages

import (
	"errors"
	"fmt"
)

// A Code names a kind of failure. Clients see it, on every surface.
type Code string

// The codes.
const (
	CodeBadRequest      Code = "bad_request"
	CodeUnauthorized    Code = "unauthorized"
	CodeForbidden       Code = "forbidden"
	CodeNotFound        Code = "not_found"
	CodeBadMethod       Code = "method_not_allowed"
	CodeStaleTurn       Code = "stale_turn"
	CodeInterrupted     Code = "interrupted"
	CodeApprovalVoid    Code = "approval_void"
	CodeUseTools        Code = "use_tools"
	CodeTooLarge        Code = "too_large"
	CodeRateLimited     Code = "rate_limited"
	CodeInternal        Code = "internal_error"
	CodeModel           Code = "model_error"
	CodeToolServer      Code = "tool_server_error"
	CodeLogin           Code = "login_error"
	CodeSpeech          Code = "speech_error"
	CodeToolLoop        Code = "tool_loop"
	CodeMalformedMarker Code = "malformed_tool_marker"
	CodeUnavailable     Code = "unavailable"
	CodeTurnTimeout     Code = "turn_timeout"
)

// A Fault is an error that is safe to show to a client and to log: its message
// holds no secret and no transcript.
type Fault struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Faultf returns a fault with a formatted message.
func Faultf(code Code, format string, args ...any) *Fault {
	return &Fault{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string { return f.Message }

// Is matches an equal fault, such as one that has come from another node.
func (f *Fault) Is(target error) bool {
	other, ok := target.(*Fault)
	return ok && *f == *other
}

// ErrNoAccess answers a missing, unknown or foreign conversation or proof. It
// is one value so that nobody can tell which it was.
var ErrNoAccess = Faultf(CodeUnauthorized, "no such conversation, or no proof that it is yours")

// ErrStore stands in for any failure of the store.
var ErrStore = Faultf(CodeUnavailable, "the store is unavailable; try again")

// ErrInternal stands in for an error that is not safe to show.
var ErrInternal = Faultf(CodeInternal, "internal error; the server's log has the cause")

// AsFault returns the fault in err's chain, or else [ErrInternal].
func AsFault(err error) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	return ErrInternal
}
