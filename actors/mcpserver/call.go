package mcpserver

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/mcp"
)

// Call runs an invocation at most once, and writes its audit line.
func (b *Toolbox) Call(ctx context.Context, in Invocation) Result {
	began := time.Now()
	result, verdict := b.call(ctx, in)
	result.Verdict = verdict
	gate.Attempt{
		Principal:    in.Access.Caller.Principal,
		Conversation: in.Conversation,
		Server:       in.Tool.Server,
		Tool:         in.Tool.Name,
		Verdict:      verdict,
		Status:       result.Outcome.Status,
		Took:         time.Since(began),
	}.Audit(ctx, &b.log)
	return result
}

func (b *Toolbox) call(ctx context.Context, in Invocation) (Result, gate.Verdict) {
	s := b.find(in.Tool.Server)
	if s == nil {
		return notRun(errWithdrawn.Message), gate.UnknownTool
	}
	raw, err := s.do(ctx, in.Access, func(shelf *gate.Shelf) (mcp.Request, error) {
		tool, refusal := shelf.Recheck(in.Tool, in.Arguments, in.Approved)
		if refusal != nil {
			return mcp.Request{}, refusal
		}
		return mcp.Request{
			Method:    "tools/call",
			Name:      tool.Name,
			Arguments: jsontext.Value(in.Arguments),
			Schema:    tool.InputSchema,
			Progress:  in.Progress,
			Input:     in.Input,
		}, nil
	})
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		return notRun(refusal.Reason), refusal.Verdict
	}
	switch {
	case errors.Is(err, errWithdrawn):
		return notRun(errWithdrawn.Message), gate.UnknownTool
	case errors.Is(err, errInterrupted):
		return notRun(errInterrupted.Message), gate.Stale
	case err != nil:
		return s.failure(ctx, err, in.Access), gate.Allowed
	case gjson.GetBytes(raw, "isError").Bool():
		return Result{Raw: raw, Outcome: messages.Outcome{Status: messages.Failed}}, gate.Allowed
	}
	return Result{Raw: raw, Outcome: messages.Outcome{Status: messages.Succeeded}}, gate.Allowed
}

var (
	errCallTimeout = errors.New("the call timed out")
	errCallCutOff  = errors.New("the call was cut off by a shutdown, and may have run")
)

// do sends the request that prepare makes from the server's current tools. If
// the session turns out to be lost, the request has not run, and is prepared
// once more for a new one. A *messages.Fault means that nothing was sent.
func (s *server) do(ctx context.Context, access messages.Access, prepare func(*gate.Shelf) (mcp.Request, error)) (jsontext.Value, error) {
	try := func() (jsontext.Value, error) {
		l, fault := s.lease(ctx, access)
		if fault != nil {
			return nil, fault
		}
		defer l.release()
		request, err := prepare(l.listing.shelf)
		if err != nil {
			return nil, err
		}
		limit := s.config.Load().CallTimeout.Duration()
		callCtx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		defer context.AfterFunc(s.box.life, cancel)()
		raw, err := l.conn.Do(callCtx, request)
		switch {
		case err == nil || callCtx.Err() == nil || ctx.Err() != nil || errors.Is(err, mcp.ErrNotSent):
		case s.box.life.Err() != nil:
			err = errCallCutOff
		default:
			err = fmt.Errorf("%w after %s", errCallTimeout, limit)
		}
		l.failure = err
		return raw, err
	}
	raw, err := try()
	if errors.Is(err, mcp.ErrSessionLost) {
		return try()
	}
	return raw, err
}

// failure says what an error of do means for the call and for its turn.
func (s *server) failure(ctx context.Context, err error, access messages.Access) Result {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		result := Result{Error: answer, Outcome: messages.Outcome{Status: messages.Failed, Content: cause(answer)}}
		// Legacy servers reject arguments this way, and a model can mend those.
		if answer.Code != jsonrpc.CodeInvalidParams {
			result.Fault = s.fault(fmt.Errorf("the call failed with JSON-RPC error %d", answer.Code), access)
		}
		return result
	}
	status := messages.Unknown
	if _, unsent := errors.AsType[*messages.Fault](err); unsent ||
		errors.Is(err, mcp.ErrNotSent) || errors.Is(err, mcp.ErrSessionLost) || mcp.Denied(err) {
		status = messages.NotRun
	}
	switch {
	case errors.Is(err, errCallTimeout):
		return Result{Outcome: messages.Outcome{Status: status, Content: err.Error()}}
	case ctx.Err() != nil && !mcp.Denied(err):
		return Result{Outcome: messages.Outcome{Status: status, Content: "the call was cancelled"}}
	}
	fault := s.fault(err, access)
	return Result{Outcome: messages.Outcome{Status: status, Content: fault.Message}, Fault: fault}
}

func notRun(reason string) Result {
	return Result{Outcome: messages.Outcome{Status: messages.NotRun, Content: reason}}
}
