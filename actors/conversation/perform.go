package conversation

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/vocerod/vocerod/actors/conversation/rules"
	"github.com/vocerod/vocerod/actors/mcpserver"
	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

var errNoModel = messages.Faultf(messages.CodeUnavailable, "no model is configured; set models.default")

// A scope is the lifetime of the slow work under one stamp.
type scope struct {
	ctx    context.Context
	cancel context.CancelFunc
	timer  *time.Timer
}

func (s scope) close() {
	s.timer.Stop()
	s.cancel()
}

func (c *conversation) perform(effect rules.Effect) {
	life := c.life
	switch e := effect.(type) {
	case rules.Tell:
		c.tell(e)
	case rules.Save:
		c.save(e.Records)
	case rules.Begin:
		ctx, cancel := context.WithCancel(context.Background())
		timer := c.node.After(c.runtime.Limits.TurnTimeout.Duration(), report{life, rules.TimedOut(e)})
		if life.scopes == nil {
			life.scopes = map[rules.Stamp]scope{}
		}
		life.scopes[e.Stamp] = scope{ctx, cancel, timer}
	case rules.End:
		life.scopes[e.Stamp].close()
		if delete(life.scopes, e.Stamp); len(life.scopes) == 0 {
			life.scopes = nil // most conversations are idle, and an empty map is not small
		}
	case rules.ListTools:
		c.work(e.Stamp, func(ctx context.Context) rules.Event { return c.listTools(ctx, e) })
	case rules.AskModel:
		c.work(e.Stamp, func(ctx context.Context) rules.Event { return c.askModel(ctx, life, e) })
	case rules.CallTool:
		c.work(e.Stamp, func(ctx context.Context) rules.Event { return c.callTool(ctx, e) })
	case rules.Audit:
		gate.Attempt{
			Principal: c.access.Caller.Principal, Conversation: c.node.ID,
			Server: e.Call.Server, Tool: cmp.Or(e.Call.Tool, e.Call.Name),
			Verdict: e.Verdict, Status: e.Call.Outcome.Status,
		}.Audit(c.observer.logContext(), &c.runtime.Log)
	case rules.Revoke:
		c.revoke(e.Fault)
	default:
		panic(fmt.Sprintf("conversation: cannot perform %T", effect))
	}
}

func (c *conversation) tell(e rules.Tell) {
	if failure, ok := e.Output.(messages.Failure); ok {
		switch fault := failure.Fault; fault.Code {
		case messages.CodeInterrupted, messages.CodeStaleTurn, messages.CodeApprovalVoid: // all in a day's work
		default:
			c.lastError = fault.Code
			c.runtime.Log.Warn().Ctx(c.observer.logContext()).Str("conversation", c.node.ID).Str("code", string(fault.Code)).Msg("turn_failed")
		}
	}
	e.To.Tell(e.Output)
}

func (c *conversation) save(records []messages.Record) {
	life, node := c.life, c.node
	c.journal.Append(node.ID, life.epoch, records, func(err error) {
		if err != nil {
			node.Send(saveFailed{life, err})
			return
		}
		node.Send(report{life, rules.Saved{}})
	})
}

// work runs a task outside the mailbox. The task may read only those fields of c
// that never change.
func (c *conversation) work(stamp rules.Stamp, task func(context.Context) rules.Event) {
	life, ctx := c.life, c.observer.context(c.life.scopes[stamp].ctx, stamp)
	c.node.Go(func() any { return report{life, task(ctx)} })
}

func (c *conversation) cancelWork() {
	if c.life != nil {
		for _, scope := range c.life.scopes {
			scope.close()
		}
	}
}

func (c *conversation) listTools(ctx context.Context, e rules.ListTools) rules.Event {
	catalog, err := c.runtime.Tools.Catalog(ctx, c.access)
	return rules.ToolsListed{Stamp: e.Stamp, Catalog: catalog, Fault: c.fault(ctx, err)}
}

func (c *conversation) askModel(ctx context.Context, life *life, e rules.AskModel) rules.Event {
	if c.runtime.Model == nil {
		return rules.ModelReplied{Stamp: e.Stamp, Fault: errNoModel}
	}
	var onText func(string)
	if e.Stream {
		onText = func(text string) { c.node.Send(report{life, rules.ModelText{Stamp: e.Stamp, Text: text}}) }
	}
	reply, err := c.runtime.Model.Reply(ctx, e.Request, onText)
	return rules.ModelReplied{Stamp: e.Stamp, Reply: reply, Fault: c.fault(ctx, err)}
}

func (c *conversation) callTool(ctx context.Context, e rules.CallTool) rules.Event {
	if e.Tool.MustFinish {
		ctx = context.WithoutCancel(ctx)
	}
	result := c.runtime.Tools.Call(ctx, mcpserver.Invocation{
		Access: c.access, Conversation: c.node.ID,
		Tool: e.Tool, Arguments: e.Arguments, Approved: e.Approved,
	})
	return rules.CallReturned{Stamp: e.Stamp, Ref: e.Ref, Result: result.Raw, Outcome: result.Outcome, Fault: result.Fault, Verdict: result.Verdict}
}

// fault returns what a client may be told of err, and logs what it may not.
func (c *conversation) fault(ctx context.Context, err error) *messages.Fault {
	if err == nil {
		return nil
	}
	fault := messages.AsFault(err)
	if fault == messages.ErrInternal && ctx.Err() == nil {
		c.runtime.Log.Error().Ctx(ctx).Err(err).Str("conversation", c.node.ID).Msg("work_failed")
	}
	return fault
}
