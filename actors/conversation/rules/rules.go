// Package rules is the turn engine: a conversation as a pure step function.
//
// [Conversation.Step] takes an [Event] and returns the [Effect]s to carry out.
// It has no clock, socket or goroutine, so any order of events can be replayed.
// Slow work comes back as an event that bears the [Stamp] it was started under,
// and one comparison drops what is stale.
package rules

import (
	"fmt"
	"strings"
	"time"

	"github.com/vocerod/vocerod/messages"
)

// Settings are what a conversation is told from outside.
type Settings struct {
	Prompt           string
	CallerName       string
	MaxToolCalls     int
	MaxResultBytes   int
	MaxHistoryTokens int
	// NewID returns a string that it has never returned before.
	NewID func() string
}

func (s Settings) instructions() string {
	if s.CallerName == "" {
		return s.Prompt
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\nThe caller's name is %q.", s.Prompt, s.CallerName))
}

// A Conversation is the state that one actor owns.
type Conversation struct {
	settings Settings

	// What the journal rebuilds.
	position messages.Position
	history  []*messages.Message
	size     int // of the journal, roughly

	// What a crash loses.
	turn    *turn     // nil between turns, and while an approval is awaited
	flights []*flight // calls without an outcome, which can outlive their turn
	voice   *voice    // nil without a call
	loopEnd bool      // the latest turn may use no more tools
	tasks   uint64    // stamps handed out
	ledger  ledger

	// The step in progress.
	now     time.Time
	effects []Effect
}

// Step applies one event and returns the effects to carry out, in order.
func (c *Conversation) Step(now time.Time, event Event) []Effect {
	c.now = now
	switch e := event.(type) {
	case Requested:
		c.request(e.From, e.Request)
	case ToolsListed:
		c.toolsListed(e)
	case ModelText:
		if c.current(e.Stamp) {
			c.tell(c.turn.listener, messages.Delta{Text: e.Text})
		}
	case ModelReplied:
		if c.current(e.Stamp) {
			c.modelReplied(e)
		}
	case TimedOut:
		if c.current(e.Stamp) {
			c.fail(errTurnTimeout)
		}
	case CallReturned:
		c.callReturned(e)
	case Saved:
		c.saved()
	default:
		panic(fmt.Sprintf("rules: no rule for %T", event))
	}
	c.flush()
	effects := c.effects
	c.effects = nil
	return effects
}

func (c *Conversation) request(from messages.Listener, request messages.Request) {
	switch r := request.(type) {
	case messages.Ask:
		c.ask(from, r)
	case messages.Resume:
		c.resume(from, r)
	case messages.Interrupt:
		c.interruptRequested(from, r.Turn)
	case messages.Decide:
		c.decide(from, r)
	case messages.Read:
		c.tellSaved(from, c.transcript())
	case messages.Leave:
		c.leave(from)
	case messages.Attach:
		c.attach(from)
	default:
		// A call that was replaced may not have heard yet.
		if c.isVoice(from) {
			c.voiceRequest(request)
		}
	}
}

// current reports whether work with this stamp still matters.
func (c *Conversation) current(stamp Stamp) bool {
	return c.turn != nil && c.turn.stamp == stamp
}

// begin opens a scope for slow work.
func (c *Conversation) begin() Stamp {
	c.tasks++
	stamp := Stamp{Task: c.tasks, Generation: c.position.Generation}
	c.emit(Begin{stamp})
	return stamp
}

func (c *Conversation) emit(effect Effect) { c.effects = append(c.effects, effect) }

func (c *Conversation) tell(to messages.Listener, output messages.Output) { c.emit(Tell{to, output}) }

// Idle reports whether the conversation could leave memory and lose nothing.
func (c *Conversation) Idle() bool {
	return c.turn == nil && len(c.flights) == 0 && c.voice == nil && !c.ledger.saving
}

// Activity names what the conversation is doing, for an operator.
func (c *Conversation) Activity() (state string, generation uint64, pendingTool string) {
	switch _, awaiting := c.awaiting(); {
	case len(c.flights) > 0:
		state, pendingTool = "calling_tool", c.flights[0].entry.Name
	case c.turn != nil && c.turn.catalog == nil:
		state = "listing_tools"
	case c.turn != nil:
		state = "asking_model"
	case awaiting:
		state = "awaiting_approval"
	case c.ledger.saving:
		state = "saving"
	case c.voice != nil:
		state = "listening"
	default:
		state = "idle"
	}
	return state, c.position.Generation, pendingTool
}
