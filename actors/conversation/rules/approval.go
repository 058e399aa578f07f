package rules

import (
	"time"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

const approvalLifetime = 10 * time.Minute

var (
	errApprovalVoid = messages.Faultf(messages.CodeApprovalVoid,
		"no such approval is waiting: it was answered, a new turn or an interrupt voided it, or it expired")
	refusedByCaller  = &gate.Refusal{Verdict: gate.Declined, Reason: "the caller declined it"}
	refusedAsChanged = &gate.Refusal{Verdict: gate.UnknownTool, Reason: "the tool that was approved is no longer offered"}
)

// A decision is the caller's word on one call.
type decision struct {
	ref     messages.CallRef
	approve bool
	reason  string
}

func (c *Conversation) holdForApproval(call *messages.Call) {
	call.Outcome = messages.Outcome{Status: messages.Awaiting}
	call.Approval = &messages.Approval{ID: c.settings.NewID(), Expires: c.now.Add(approvalLifetime)}
}

// awaiting returns the first call that waits for approval. Only the latest turn
// can have one. As it is in the history, it outlives the process.
func (c *Conversation) awaiting() (messages.CallRef, bool) {
	for ref, call := range c.callsFrom(c.position.Start) {
		if call.Outcome.Status == messages.Awaiting {
			return ref, true
		}
	}
	return messages.CallRef{}, false
}

func (c *Conversation) approvalNeeded(ref messages.CallRef, catalog *gate.Catalog) messages.ApprovalNeeded {
	call := c.call(ref)
	name := call.Name
	if entry := catalog.Find(name); entry != nil {
		name = entry.Name
	}
	return messages.ApprovalNeeded{Name: name, Call: call}
}

func (c *Conversation) decide(from messages.Listener, d messages.Decide) {
	ref, awaiting := c.awaiting()
	if !awaiting || c.call(ref).Approval.ID != d.ID || (c.turn != nil && c.turn.owed) {
		c.tell(from, messages.Failure{Fault: errApprovalVoid})
		return
	}
	if c.now.After(c.call(ref).Approval.Expires) {
		c.voidApprovals("the caller did not approve it in time")
		c.tellSaved(from, messages.Failure{Fault: errApprovalVoid})
		return
	}
	if !c.isVoice(from) {
		c.hush()
	}
	if c.turn != nil {
		c.close() // a response that the speech upstream began meanwhile
	}
	t := c.open(from, d.Stream)
	t.owed, t.decision = true, &decision{ref, d.Approve, d.Reason}
	c.emit(ListTools{t.stamp})
}

// carryOut acts on a decision under today's policy, with the stored arguments.
func (c *Conversation) carryOut(d decision) {
	call := c.call(d.ref)
	entry, refusal := c.turn.catalog.Of(call.Server, call.Tool), refusedAsChanged
	switch {
	case !d.approve && d.reason != "":
		refusal = &gate.Refusal{Verdict: gate.Declined, Reason: refusedByCaller.Reason + ": " + d.reason}
	case !d.approve:
		refusal = refusedByCaller
	case entry != nil:
		refusal = entry.Tool.Check(call.Arguments, true)
	}
	if refusal != nil {
		c.refuse(d.ref, refusal)
		return
	}
	c.settle(d.ref, messages.Outcome{Status: messages.Running})
	c.launch(&flight{ref: d.ref, entry: entry, approved: true})
}

func (c *Conversation) voidApprovals(reason string) {
	for ref, call := range c.callsFrom(c.position.Start) {
		if call.Outcome.Status == messages.Awaiting {
			c.refuse(ref, &gate.Refusal{Verdict: gate.NeedsApproval, Reason: reason})
		}
	}
}
