package rules

import (
	"slices"

	"github.com/vocerod/vocerod/messages"
)

// maxOvertaken bounds the interrupts that wait for their turns.
const maxOvertaken = 64

var (
	errInterrupted  = messages.Faultf(messages.CodeInterrupted, "the turn was interrupted")
	errTooManyAhead = messages.Faultf(messages.CodeRateLimited, "%d interrupts already wait for turns that have not come", maxOvertaken)
)

func (c *Conversation) interruptRequested(from messages.Listener, number uint64) {
	p := c.position
	switch {
	case number > p.LastTurn && !slices.Contains(p.Overtaken, number):
		if len(p.Overtaken) == maxOvertaken {
			c.tell(from, messages.Failure{Fault: errTooManyAhead})
			return
		}
		p.Overtaken = append(slices.Clone(p.Overtaken), number)
		c.moveTo(p)
	case number == 0 && (c.busy() || c.voice != nil), number != 0 && number == p.LastTurn && !p.Unnumbered:
		if c.isVoice(from) {
			c.voice.cue++
		} else {
			c.hush()
		}
		c.interrupt()
	}
	c.tellSaved(from, messages.Done{})
}

// busy reports whether the latest turn has yet to be answered.
func (c *Conversation) busy() bool {
	_, awaiting := c.awaiting()
	return c.turn != nil || awaiting
}

// interrupt stops the latest turn, running or not. However often and in whatever
// way that is asked for, a turn raises the generation once.
func (c *Conversation) interrupt() {
	if p := c.position; !p.Interrupted {
		p.Generation++
		p.Interrupted = true
		c.moveTo(p)
	}
	c.voidApprovals("the caller interrupted before approving it")
	switch {
	case c.turn == nil:
		c.save()
	case c.isVoice(c.turn.listener):
		c.close() // to a caller who is speaking, that is no error
	default:
		c.finish(messages.Failure{Fault: errInterrupted})
	}
}

// supersede clears the way for a new turn.
func (c *Conversation) supersede() {
	if c.turn != nil {
		c.interrupt()
	}
	c.voidApprovals("the caller moved on without approving it")
}

func (c *Conversation) leave(from messages.Listener) {
	if c.turn != nil && c.turn.listener == from {
		c.interrupt()
	}
	if c.isVoice(from) {
		c.detach()
	}
}
