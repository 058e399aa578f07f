package rules

import (
	"iter"
	"slices"

	"github.com/vocerod/vocerod/messages"
)

// Restore rebuilds a conversation from its journal. A call that was running when
// the journal ended may or may not have run, and is never sent again.
func Restore(settings Settings, journal []messages.Record) *Conversation {
	c := &Conversation{settings: settings}
	for _, record := range journal {
		c.apply(record)
	}
	for ref, call := range c.callsFrom(0) {
		if call.Outcome.Status == messages.Running {
			c.settle(ref, messages.Outcome{Status: messages.Unknown, CutOff: true})
		}
	}
	return c
}

// History returns the history that a crash would leave of a journal.
func History(journal []messages.Record) []*messages.Message {
	return Restore(Settings{}, journal).history
}

// apply is the only code that changes what a journal holds, live or on replay.
// It replaces a message rather than change it: a model request may be reading it.
func (c *Conversation) apply(r messages.Record) {
	c.size += sizeOf(r)
	switch {
	case r.Position != nil:
		c.position = *r.Position
	case r.Append != nil:
		c.history = append(c.history, r.Append)
	case r.Settle != nil:
		m := *c.history[r.Settle.Message]
		m.Calls = slices.Clone(m.Calls)
		m.Calls[r.Settle.Call].Outcome = r.Settle.Outcome
		c.history[r.Settle.Message] = &m
	case r.Reword != nil:
		m := *c.history[r.Reword.Message]
		m.Text = r.Reword.Text
		c.history[r.Reword.Message] = &m
	case r.Rewind != nil:
		c.history = slices.Delete(c.history, *r.Rewind, len(c.history))
	}
}

// A ledger tracks what has yet to reach the disk, and who waits for it.
type ledger struct {
	saving  bool
	onSaved []func() // wait for the save in flight

	unsaved []messages.Record
	due     bool     // unsaved should go as soon as it can
	onNext  []func() // wait for unsaved
}

// record makes a change. It reaches the disk with the next save.
func (c *Conversation) record(r messages.Record) {
	c.apply(r)
	c.ledger.unsaved = append(c.ledger.unsaved, r)
}

func (c *Conversation) moveTo(p messages.Position) { c.record(messages.Record{Position: &p}) }

// save has the changes so far written, without waiting for that.
func (c *Conversation) save() { c.ledger.due = len(c.ledger.unsaved) > 0 }

// afterSave runs then once every change so far is on disk.
func (c *Conversation) afterSave(then func()) {
	switch l := &c.ledger; {
	case len(l.unsaved) > 0:
		l.due, l.onNext = true, append(l.onNext, then)
	case l.saving:
		l.onSaved = append(l.onSaved, then)
	default:
		then()
	}
}

func (c *Conversation) tellSaved(to messages.Listener, output messages.Output) {
	c.afterSave(func() { c.tell(to, output) })
}

// flush starts a save that is due. One at a time, so that a failed save can
// leave no gap in the journal.
func (c *Conversation) flush() {
	if l := c.ledger; l.due && !l.saving {
		c.ledger = ledger{saving: true, onSaved: l.onNext}
		c.emit(Save{l.unsaved})
	}
}

func (c *Conversation) saved() {
	waiting := c.ledger.onSaved
	c.ledger.saving, c.ledger.onSaved = false, nil
	for _, then := range waiting {
		then()
	}
}

func (c *Conversation) call(ref messages.CallRef) messages.Call {
	return c.history[ref.Message].Calls[ref.Call]
}

// callsFrom yields the calls of the messages from an index on.
func (c *Conversation) callsFrom(start int) iter.Seq2[messages.CallRef, messages.Call] {
	return func(yield func(messages.CallRef, messages.Call) bool) {
		for i := start; i < len(c.history); i++ {
			for j, call := range c.history[i].Calls {
				if !yield(messages.CallRef{Message: i, Call: j}, call) {
					return
				}
			}
		}
	}
}
