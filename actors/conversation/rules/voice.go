package rules

import (
	"fmt"
	"slices"

	"github.com/vocerod/vocerod/internal/gate"
	"github.com/vocerod/vocerod/messages"
)

// recentMessages is how far back a call can amend the history.
const recentMessages = 256

var errReplaced = messages.Faultf(messages.CodeInterrupted, "another call has taken over the conversation")

// A voice is the conversation's side of a call.
type voice struct {
	listener messages.Listener
	cue      messages.Cue
	catalog  *gate.Catalog // nil until the first briefing
	listing  Stamp         // zero unless the catalog is being refreshed
}

func (c *Conversation) isVoice(l messages.Listener) bool {
	return c.voice != nil && c.voice.listener == l
}

func (c *Conversation) tellVoice(output messages.Output) {
	if c.voice != nil {
		c.tell(c.voice.listener, output)
	}
}

func (c *Conversation) attach(from messages.Listener) {
	if old := c.voice; old != nil {
		c.leave(old.listener)
		c.tell(old.listener, messages.Dismissed{Fault: errReplaced})
	}
	c.voice = &voice{listener: from}
	c.refreshVoiceTools()
}

func (c *Conversation) detach() {
	if listing := c.voice.listing; listing != (Stamp{}) {
		c.emit(End{listing})
	}
	c.voice = nil
	c.save()
}

func (c *Conversation) voiceRequest(request messages.Request) {
	if call := c.voice.listener; c.full() {
		c.leave(call)
		c.tell(call, messages.Dismissed{Fault: errFull})
		return
	}
	switch r := request.(type) {
	case messages.Recall:
		c.recall()
	case messages.Spoke:
		c.voice.cue++
		c.supersede()
		c.startTurn(0)
		c.refreshVoiceTools()
	case messages.Said:
		c.said(r)
	case messages.Responding:
		c.responding(r.Cue)
	case messages.Responded:
		c.responded(r)
	case messages.Resolve:
		c.resolve(r)
	default:
		panic(fmt.Sprintf("rules: no rule for %T", request))
	}
}

// refreshVoiceTools lists the tools ahead of need, because the upstream does not
// wait to be asked.
func (c *Conversation) refreshVoiceTools() {
	if v := c.voice; v.listing == (Stamp{}) {
		v.listing = c.begin()
		c.emit(ListTools{v.listing})
	}
}

func (c *Conversation) voiceToolsListed(e ToolsListed) {
	v, catalog := c.voice, e.Catalog
	c.emit(End{v.listing})
	v.listing = Stamp{}
	if e.Fault != nil {
		if e.Fault.Code == messages.CodeUnauthorized {
			c.revoke(e.Fault)
			return
		}
		c.tellVoice(messages.Failure{Fault: e.Fault})
		if catalog = v.catalog; catalog == nil {
			catalog = gate.NewCatalog()
		}
	}
	if catalog != v.catalog {
		c.tellVoice(messages.Briefing{Instructions: c.settings.instructions(), Prompt: c.settings.Prompt, Tools: catalog.Specs})
	}
	if ref, awaiting := c.awaiting(); awaiting && v.catalog == nil && c.turn == nil {
		c.tellSaved(v.listener, c.approvalNeeded(ref, catalog)) // the caller is back
	}
	v.catalog = catalog
}

func (c *Conversation) recall() {
	c.tellVoice(messages.Replay{History: c.window()})
	if c.turn != nil && !c.isVoice(c.turn.listener) {
		// The replay has the turn so far, and a mirror must not repeat it.
		c.turn.mirrored = len(c.history)
	}
}

func (c *Conversation) said(s messages.Said) {
	defer c.save()
	for i := len(c.history) - 1; i >= max(0, len(c.history)-recentMessages); i-- {
		if m := c.history[i]; m.ID == s.ID {
			if m.Text != s.Text {
				c.record(messages.Record{Reword: &messages.Rewording{Message: i, Text: s.Text}})
			}
			return
		}
	}
	if c.turn != nil {
		c.turn.undo = nil // undoing it would take this message too
	}
	c.record(messages.Record{Append: &messages.Message{ID: s.ID, Author: s.Author, Text: s.Text}})
}

// responding makes sure that a turn is open for a response, and reports whether
// the response still matters. Unless the caller spoke first, the turn goes on
// with what is left of its allowance.
func (c *Conversation) responding(cue messages.Cue) bool {
	v := c.voice
	if cue != v.cue || v.catalog == nil {
		return false
	}
	if c.turn == nil {
		c.open(v.listener, false)
	}
	if c.turn.listener == v.listener && c.turn.decision == nil {
		c.turn.catalog = v.catalog
	}
	return c.turn.listener == v.listener && c.turn.catalog != nil
}

func (c *Conversation) responded(r messages.Responded) {
	if current := c.responding(r.Cue); !current || r.Fault != nil {
		for _, call := range r.Calls {
			call.Outcome = notRun(refusedAsStale)
			c.emit(Audit{call, gate.Stale})
			c.tellVoice(messages.Settled{Call: call})
		}
		if current {
			c.fail(r.Fault)
		}
		return
	}
	t := c.turn
	if len(r.Calls) > 0 {
		c.attempt(messages.Message{Author: messages.Assistant, Calls: r.Calls})
	}
	followsUp := t.owed || slices.ContainsFunc(r.Calls, func(call messages.Call) bool { return call.Outcome.Status != messages.Delegated })
	if c.turn == t && !followsUp {
		c.close()
	}
}

func (c *Conversation) resolve(r messages.Resolve) {
	for ref, call := range c.callsFrom(max(0, len(c.history)-recentMessages)) {
		if call.ID == r.CallID && call.Outcome.Status == messages.Delegated {
			outcome := messages.Outcome{Status: messages.Succeeded, Content: r.Content}
			c.record(messages.Record{Settle: &messages.Settlement{CallRef: ref, Outcome: outcome}})
			c.save()
		}
	}
}

// hush silences the call, because of something that it cannot know of.
func (c *Conversation) hush() {
	if v := c.voice; v != nil {
		v.cue++
		c.tellVoice(messages.Hush{})
	}
}

// mirror shows the call what a text turn has added to the history.
func (c *Conversation) mirror(t *turn) {
	if from := max(t.first, t.mirrored); c.voice != nil && !c.isVoice(t.listener) && from < len(c.history) {
		c.tellVoice(messages.Mirror{Messages: visible(c.history[from:])})
	}
}
