package rules

import (
	"cmp"
	"slices"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

// A flight is a call that the gate has allowed and that has no outcome yet.
type flight struct {
	stamp    Stamp
	ref      messages.CallRef
	entry    *gate.Entry
	approved bool
	sent     bool // false while it waits to be on disk
}

var (
	refusedAfterLoop = &gate.Refusal{Verdict: gate.OverBudget, Reason: "this turn may use no more tools"}
	refusedAsStale   = &gate.Refusal{Verdict: gate.Stale, Reason: "the turn ended before it was sent"}
)

// attempt puts each call of a reply through the gate, adds the reply to the
// history and starts the calls that may run.
func (c *Conversation) attempt(reply messages.Message) {
	t, looping := c.turn, c.loopEnd
	allowance, from := gate.Allowance{Budget: c.settings.MaxToolCalls}, c.position.Start
	if t.terms != nil {
		allowance.Budget, from = min(allowance.Budget, t.terms.MaxToolCalls), t.first
	}
	for _, call := range c.callsFrom(from) {
		if call.Outcome.Status != messages.Delegated {
			allowance.Made = append(allowance.Made, call)
		}
	}

	var allowed []*flight
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		call := &reply.Calls[i]
		if call.Outcome.Status == messages.Delegated {
			continue
		}
		t.owed = true
		entry, refusal := t.catalog.Check(call.Name, call.Arguments, false)
		if entry != nil {
			call.Server, call.Tool, call.ReadOnly = entry.Tool.Server, entry.Tool.Name, entry.Tool.ReadOnly
		}
		if spent := allowance.Spend(*call); spent != nil {
			refusal, c.loopEnd = spent, true
		}
		if looping {
			refusal, t.fault = refusedAfterLoop, errToolLoop
		}
		switch {
		case refusal == nil:
			call.Outcome = messages.Outcome{Status: messages.Running}
			allowed = append(allowed, &flight{ref: messages.CallRef{Message: len(c.history), Call: i}, entry: entry})
		case refusal.Verdict == gate.NeedsApproval:
			c.holdForApproval(call)
		default:
			call.Outcome = notRun(refusal)
			c.emit(Audit{*call, refusal.Verdict})
			c.tellVoice(messages.Settled{Call: *call})
		}
	}
	c.record(messages.Record{Append: &reply})
	c.tellTerms(messages.Replied{Message: &reply})
	for _, f := range allowed {
		c.launch(f)
	}
	c.advance()
}

// launch starts a call. One that may have a side effect is on disk first, so
// that no crash can hide it.
func (c *Conversation) launch(f *flight) {
	f.stamp = c.turn.stamp
	c.flights = append(c.flights, f)
	send := func() {
		if !c.current(f.stamp) {
			return
		}
		f.sent = true
		call := c.call(f.ref)
		c.emit(CallTool{f.stamp, f.ref, f.entry.Tool, call.Arguments, f.approved})
		c.tell(c.turn.listener, messages.ToolStarted{Name: f.entry.Name, Call: call})
	}
	if f.entry.Tool.ReadOnly && !f.approved {
		send()
	} else {
		c.afterSave(send)
	}
}

func (c *Conversation) callReturned(e CallReturned) {
	i := slices.IndexFunc(c.flights, func(f *flight) bool { return f.stamp == e.Stamp && f.ref == e.Ref })
	if i < 0 {
		return // its turn was undone
	}
	f := c.flights[i]
	c.flights = slices.Delete(c.flights, i, i+1)

	current, outcome := c.current(f.stamp), e.Outcome
	switch {
	case !current && !f.entry.Tool.MustFinish && outcome.Status != messages.NotRun:
		outcome = messages.Outcome{Status: outcome.Status, CutOff: true}
	case e.Result != nil:
		outcome = gate.Outcome(e.Result, c.settings.MaxResultBytes)
	}
	c.settle(f.ref, outcome)
	if !current || !f.entry.Tool.ReadOnly {
		c.save()
	}
	if current {
		c.tell(c.turn.listener, messages.ToolFinished{Name: f.entry.Name, Call: c.call(f.ref)})
		// The turn fails once its other calls are in, so that their outcomes are known.
		c.turn.fault = cmp.Or(c.turn.fault, e.Fault)
	}
	c.advance()
}

// cutOff deals with the calls of a turn that has ended. Those already sent get
// their one outcome when they return, which cancelling makes them do at once.
func (c *Conversation) cutOff(t *turn) {
	c.flights = slices.DeleteFunc(c.flights, func(f *flight) bool {
		switch {
		case f.stamp != t.stamp:
		case !f.sent:
			c.refuse(f.ref, refusedAsStale)
			return true
		case f.entry.Tool.MustFinish:
			c.tellVoice(messages.Settled{Call: c.call(f.ref)})
		}
		return false
	})
}

// abandon forgets the calls of a turn that is undone. A voice call may have had
// them in a replay, and would wait for their outcomes.
func (c *Conversation) abandon(t *turn) {
	c.flights = slices.DeleteFunc(c.flights, func(f *flight) bool {
		if f.stamp != t.stamp {
			return false
		}
		call := c.call(f.ref)
		call.Outcome = messages.Outcome{Status: messages.Unknown, CutOff: true}
		c.tellVoice(messages.Settled{Call: call})
		return true
	})
}

// refuse settles a call in the history as one that will not be sent.
func (c *Conversation) refuse(ref messages.CallRef, refusal *gate.Refusal) {
	c.settle(ref, notRun(refusal))
	c.emit(Audit{c.call(ref), refusal.Verdict})
}

func (c *Conversation) settle(ref messages.CallRef, outcome messages.Outcome) {
	c.record(messages.Record{Settle: &messages.Settlement{CallRef: ref, Outcome: outcome}})
	if !outcome.Open() {
		c.tellVoice(messages.Settled{Call: c.call(ref)})
		c.tellTerms(messages.Settled{Call: c.call(ref)})
	}
}

func notRun(refusal *gate.Refusal) messages.Outcome {
	return messages.Outcome{Status: messages.NotRun, Content: refusal.Reason}
}
