package relay

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// patience is how long a response waits for an upstream to end a stale one, or
// to start one that it has hinted at. Some upstreams never say.
const patience = time.Second

// asideTag marks, in its metadata, a response that is not part of the conversation.
const asideTag = "vocero_aside"

// next is a response.create that waits for its moment.
type next struct {
	due       bool
	clients   *realtime.Frame // the client's event; nil for vocerod's own
	followsUp bool            // a round of calls
	noTools   bool
	// joint says that the round has calls to the client's own functions too, so
	// that the client's response.create is its follow-up.
	joint bool
	// refused says that the upstream was busy with a response, maybe one unseen.
	refused   bool
	waitUntil time.Time
}

// asked is a response.create that has been sent.
type asked struct {
	next
	cue     messages.Cue
	eventID string
	// retry says that a busy upstream is vocerod's to deal with, not the client's.
	retry bool
	// met says that a response has begun with the outcomes that this follows up.
	// Some upstreams go on by themselves, and asking again would repeat the answer.
	met bool
	// implied says that nothing was sent: the caller has stopped speaking, to which
	// most upstreams respond by themselves.
	implied bool
}

func (r *Relay) createResponse(frame realtime.Frame, e realtime.Event) *messages.Fault {
	options := e.Get("response")
	if options.Type != gjson.Null {
		var fault *messages.Fault
		if frame, fault = r.overrides(frame, options); fault != nil {
			return fault
		}
	}
	if options.Get("conversation").Str == "none" {
		r.forward(frame)
		return nil
	}
	r.next.due, r.next.clients = true, &frame
	return nil
}

// overrides keeps the prompt and tools in a response that has settings of its own.
func (r *Relay) overrides(frame realtime.Frame, options gjson.Result) (realtime.Frame, *messages.Fault) {
	if fault := r.settings.check("response", options); fault != nil {
		return frame, fault
	}
	if metadata := options.Get("metadata"); metadata.Type != gjson.Null && !metadata.IsObject() {
		return frame, messages.Faultf(messages.CodeBadRequest, "response.metadata must be an object")
	}
	own := decode(options.Raw)
	if own["tools"] != nil {
		r.settings.responseTools = own["tools"]
	}
	for _, item := range options.Get("input").Array() {
		if fault := r.checkItem(item); fault != nil {
			return frame, fault
		}
	}
	if own["instructions"] != nil {
		frame = edit(frame, "response.instructions", r.instructions(own["instructions"], true))
	}
	switch {
	case own["conversation"] == "none":
		// It is no turn, so it could not have the outcome of a server-side call.
		tools, _ := own["tools"].([]any)
		frame = edit(edit(frame, "response.tools", append([]any{}, tools...)), "response.metadata."+asideTag, "true")
	case own["tools"] != nil:
		frame = edit(frame, "response.tools", r.tools(own["tools"]))
	}
	return frame, nil
}

func (r *Relay) followUp(f messages.FollowUp) {
	if f.Cue != r.cue {
		return
	}
	r.next.noTools, r.next.followsUp = f.NoTools, true
	r.next.due = r.next.due || !r.next.joint
}

// Tick is the call that [Ports.Wake] asked for.
func (r *Relay) Tick() { r.respondIfDue() }

// respondIfDue asks for the response that is due, once nothing stands in its way.
func (r *Relay) respondIfDue() {
	if !r.next.due || !r.Live() || r.awaitsOutcomes() {
		return
	}
	up, n := r.up, &r.next
	speaking := up.active != nil && !up.active.cut
	switch {
	// Not so for a client that asks out of turn: the upstream refuses that itself.
	case speaking && (n.clients == nil || n.followsUp || n.joint || len(up.active.answers) > 0):
		n.refused, n.waitUntil = false, time.Time{}
		return
	// With two requests unanswered, there would be no telling their responses apart.
	case up.active != nil && !speaking, n.refused, up.asked != nil && (!up.asked.implied || up.asked.cue != r.cue):
		now := r.ports.Now()
		if n.waitUntil.IsZero() {
			n.waitUntil = now.Add(patience)
			r.ports.Wake(patience)
		}
		if now.Before(n.waitUntil) {
			return
		}
	}
	r.ask()
}

// ask sends the response.create that is due.
func (r *Relay) ask() {
	up, n := r.up, r.next
	r.truncateUnheard()
	a := &asked{due: true, clients: n.clients, noTools: n.noTools, followsUp: n.followsUp, cue: r.cue}
	a.retry = n.clients == nil || n.followsUp || (up.active != nil && up.active.cut)
	frame := n.clients
	if frame == nil {
		frame = new(realtime.Encode(object{"type": "response.create", "event_id": r.newID("")}))
	}
	if n.noTools {
		frame = new(edit(edit(*frame, "response.tool_choice", "none"), "response.tools", []any{}))
		if up.markers {
			frame = new(edit(*frame, "response.instructions", r.instructions(r.settings.client["instructions"], false)))
		}
	}
	a.eventID = frame.Event().Get("event_id").Str
	up.asked, up.lastAsked, r.next = a, a, next{}
	r.forward(*frame)
}

// awaitsOutcomes reports whether a response would lack an outcome that it must
// have: one of a call that was cut off, or of the round that it follows up.
func (r *Relay) awaitsOutcomes() bool {
	for _, call := range r.open {
		if call.cue != r.cue || (r.next.clients == nil && r.next.followsUp) {
			return true
		}
	}
	return r.next.joint && !r.next.followsUp
}
