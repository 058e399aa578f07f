package rules

import (
	"slices"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/model"
)

var (
	errTurnTimeout = messages.Faultf(messages.CodeTurnTimeout, "the turn took longer than limits.turn_timeout_s")
	errToolLoop    = messages.Faultf(messages.CodeToolLoop, "the model kept asking for tools after it was told to answer")
	errNoAnswer    = messages.Faultf(messages.CodeModel, "the model's reply was empty")
)

// A turn is the work of answering, from a request to its last output.
type turn struct {
	stamp    Stamp
	listener messages.Listener
	stream   bool
	first    int // the length of the history when the work began
	mirrored int // how much of the history a voice call has been shown, if more

	catalog  *gate.Catalog // nil until the tools are listed
	decision *decision     // to carry out once they are
	owed     bool          // there is news that the model has not been asked about
	fault    *messages.Fault
	// undo is where to go back to if the turn fails, if it may be undone.
	undo *messages.Position

	terms *terms // nil unless the turn was resumed
}

func (c *Conversation) ask(from messages.Listener, ask messages.Ask) {
	if last := c.position.LastTurn; ask.Turn != 0 && ask.Turn <= last {
		c.tell(from, messages.Failure{Fault: messages.Faultf(messages.CodeStaleTurn,
			"turn %d is not after turn %d, the last one accepted", ask.Turn, last)})
		return
	}
	if c.full() {
		c.tell(from, messages.Failure{Fault: errFull})
		return
	}
	c.hush()
	c.supersede()

	undo := c.position
	undo.LastTurn = max(ask.Turn, undo.LastTurn+1) - 1 // so that the same number may try again
	overtaken := slices.Contains(undo.Overtaken, ask.Turn)
	c.startTurn(ask.Turn)
	t := c.open(from, ask.Stream)
	t.owed, t.undo = true, &undo
	for _, m := range ask.Input {
		c.record(messages.Record{Append: m})
	}
	if overtaken {
		c.interrupt()
		return
	}
	c.save()
	c.emit(ListTools{t.stamp})
}

// startTurn marks the start of a turn, which has a fresh allowance of calls.
func (c *Conversation) startTurn(number uint64) {
	p := c.position
	p.LastTurn = max(p.LastTurn, number)
	p.Start, p.Unnumbered, p.Interrupted = len(c.history), number == 0, false
	p.Overtaken = slices.DeleteFunc(slices.Clone(p.Overtaken), func(n uint64) bool { return n <= p.LastTurn })
	c.moveTo(p)
	c.loopEnd = false
}

func (c *Conversation) open(listener messages.Listener, stream bool) *turn {
	c.turn = &turn{stamp: c.begin(), listener: listener, stream: stream, first: len(c.history)}
	if stream {
		c.tell(listener, messages.Accepted{})
	}
	return c.turn
}

func (c *Conversation) toolsListed(e ToolsListed) {
	switch {
	case c.voice != nil && c.voice.listing == e.Stamp:
		c.voiceToolsListed(e)
	case !c.current(e.Stamp):
	case e.Fault != nil:
		c.fail(e.Fault)
	case c.turn.terms != nil:
		c.applyTerms(e.Catalog)
	default:
		c.turn.catalog = e.Catalog
		if d := c.turn.decision; d != nil {
			c.carryOut(*d)
		}
		c.advance()
	}
}

// advance takes the turn's next step, if nothing is left to wait for. That
// includes the calls of earlier turns: no model sees a call without its outcome.
func (c *Conversation) advance() {
	t := c.turn
	if t == nil || t.catalog == nil || !t.owed || len(c.flights) > 0 {
		return
	}
	t.owed = false
	switch ref, awaiting := c.awaiting(); {
	case t.fault != nil:
		c.fail(t.fault)
	case awaiting:
		c.finish(c.approvalNeeded(ref, t.catalog))
	case c.isVoice(t.listener):
		c.tell(t.listener, messages.FollowUp{Cue: c.voice.cue, NoTools: c.loopEnd})
	case t.terms != nil:
		c.askOnTerms()
	default:
		c.emit(AskModel{t.stamp, c.modelRequest(t.catalog.Specs), t.stream})
	}
}

func (c *Conversation) modelRequest(tools []messages.ToolSpec) model.Request {
	if c.loopEnd {
		tools = nil
	}
	return model.Request{Instructions: c.settings.instructions(), History: c.window(), Tools: tools}
}

func (c *Conversation) modelReplied(e ModelReplied) {
	switch reply := e.Reply.Message; {
	case e.Fault != nil:
		c.fail(e.Fault)
	case c.turn.terms != nil:
		c.repliedOnTerms(e.Reply)
	case e.Reply.Incomplete != "":
		c.fail(messages.Faultf(messages.CodeModel, "the model stopped before it was done: %s", e.Reply.Incomplete))
	case len(reply.Calls) > 0:
		c.attempt(*reply)
	case reply.Empty():
		c.fail(errNoAnswer)
	default:
		c.record(messages.Record{Append: reply})
		c.finish(messages.Answer{Text: reply.Text})
	}
}

// finish ends the turn with its last output.
func (c *Conversation) finish(last messages.Output) {
	listener := c.turn.listener
	c.close()
	c.tellSaved(listener, last)
}

// close ends the turn and cuts off its work.
func (c *Conversation) close() {
	t := c.turn
	c.turn = nil
	c.emit(End{t.stamp})
	c.cutOff(t)
	c.mirror(t)
	c.save()
}

// fail ends the turn with a fault. A turn that has changed nothing outside is
// undone, so that it can simply be tried again.
func (c *Conversation) fail(fault *messages.Fault) {
	t := c.turn
	c.voidApprovals("the turn failed")
	if t.undo != nil && !c.mayHaveActed(t.first) {
		c.abandon(t)
		c.record(messages.Record{Rewind: &t.first})
		t.undo.Overtaken = c.position.Overtaken
		c.moveTo(*t.undo)
	}
	if fault.Code == messages.CodeUnauthorized {
		c.close()
		c.revoke(fault)
		return
	}
	c.finish(messages.Failure{Fault: fault})
}

func (c *Conversation) revoke(fault *messages.Fault) {
	c.afterSave(func() { c.emit(Revoke{fault}) })
}

// mayHaveActed reports whether any call from a message on may have had a side effect.
func (c *Conversation) mayHaveActed(start int) bool {
	for _, call := range c.callsFrom(start) {
		if !call.ReadOnly && call.Outcome.Status != messages.NotRun {
			return true
		}
	}
	return false
}
