package relay

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vocerod/vocerod/internal/marker"
	"github.com/vocerod/vocerod/messages"
	"github.com/vocerod/vocerod/upstream/realtime"
)

// An upstream is one session with a speech upstream.
type upstream struct {
	markers bool // it has no native tool calls
	beta    bool

	live       bool // it has the history, so the client's frames can follow
	configured bool // it has been sent the settings
	bared      bool // and then the prompt and tools alone
	updated    bool // it has acknowledged some
	greeted    bool // it has sent something other than a refusal
	detects    bool // it has detected speech
	// clientCommits says that the client has ended some speech by itself.
	clientCommits bool

	early      backlog // what it sent before it was live
	bytesPerMS int     // of its audio

	active    *response       // nil if none is being made
	ended     *response       // the latest to have ended
	ending    string          // what its response.done said of it
	asked     *asked          // nil unless a response.create awaits its response
	lastAsked *asked          // for an error that comes after a response that was not its own
	unacked   string          // the id of vocerod's latest item, until it is acknowledged
	speaking  *speaking       // the caller's latest speech; nil before the first
	replayed  map[string]bool // call ids
	// risked counts, by name, the errors that vocerod's own events may yet draw
	// from an upstream that does not say which event it refuses.
	risked    map[string]int
	responses recent[*response]
	userItems recent[string]
}

// Connected says that there is a new upstream session.
func (r *Relay) Connected(markers bool) {
	r.sessions++
	r.up = &upstream{markers: markers, bytesPerMS: pcmBytesPerMS, risked: map[string]int{}}
	if r.settings.briefing != nil {
		r.recall()
	}
}

// Live reports whether the client's frames are going upstream.
func (r *Relay) Live() bool { return r.up != nil && r.up.live }

// Begun reports whether the client must be read: an upstream is ready for it, or
// has greeted it and been lost.
func (r *Relay) Begun() bool { return r.Live() || (r.greeted && r.up == nil) }

// Disconnected says that the upstream session is gone. An answer that went with
// it is asked of the next one.
func (r *Relay) Disconnected() {
	up := r.up
	if up == nil {
		return
	}
	r.up = nil
	for _, open := range r.open {
		r.settleBehind(open) // the replay will have it
	}
	switch a := up.asked; {
	case a == nil || a.cue != r.cue:
	case !a.implied:
		r.next = a.next
	case up.speaking != nil && up.speaking.hasWords:
		r.next.due = true
	}
	if resp := up.active; resp != nil {
		if !resp.cut {
			r.next = resp.asked
			r.next.due = true
			r.cut(resp, false)
			if len(r.open) > 0 { // asking again waits for them, as long as an approval may take
				r.ports.ToConversation(messages.Responded{Cue: resp.cue})
			}
		}
		if resp.shown {
			r.notify(object{"type": "response.done", "response": object{"id": resp.id, "object": "realtime.response", "status": "cancelled", "output": []any{}}})
		}
	}
	r.settings.pending = false
}

// Progress reports whether the upstream session has greeted and has answered.
func (r *Relay) Progress() (greeted, answered bool) {
	return r.up != nil && r.up.greeted, r.up != nil && r.up.ended != nil
}

// FromUpstream handles a frame from the upstream.
func (r *Relay) FromUpstream(frame realtime.Frame) {
	frame, e, err := frame.Borrow()
	if err != nil {
		r.ports.Redial("it sent an event that is " + err.Error())
		return
	}
	up := r.up
	if cause := fatal(e); cause != "" {
		r.ports.Redial("it sent " + cause)
		return
	}
	if !up.live && e.Type != "session.created" {
		if up.early.add(frame); up.early.bytes > maxHeld {
			r.ports.Redial("it sent too much before it was configured")
		}
		return
	}
	if !up.greeted && up.live {
		r.backlog.take() // it has had those
	}
	up.greeted = true

	switch {
	case e.Type != "session.update" && r.control(e.Type) != nil && isOwnID(e.Get("event_id").Str):
		// It is an echo, which may hold a tool's result.
	case strings.HasPrefix(e.Type, "response."):
		r.responseEvent(frame, e)
	case e.Type == "session.created", e.Type == "session.updated":
		r.sessionEvent(frame, e)
	case e.Type == "error":
		r.errorEvent(frame, e)
	case e.Type == "conversation.item.added", e.Type == "conversation.item.done", e.Type == "conversation.item.retrieved":
		r.itemEvent(frame, e)
	case e.Type == "conversation.item.truncated", e.Type == "conversation.item.deleted":
		if !up.hides(e.ItemID) {
			r.ports.ToClient(frame)
		}
	default:
		r.callerEvent(e)
		r.ports.ToClient(frame)
	}
	r.greet()
	r.respondIfDue()
}

func (r *Relay) sessionEvent(frame realtime.Frame, e realtime.Event) {
	session := e.Get("session")
	r.up.bytesPerMS = audioRate(session, r.up.bytesPerMS)
	if e.Type == "session.updated" {
		r.up.updated = true
		r.ports.ToClient(r.settings.disguise(frame))
		return
	}
	r.up.beta = isBeta(decode(session.Raw))
	if !r.greeted { // a client sees one session, however many there are
		r.ports.ToClient(frame)
	}
}

// itemEvent hides the items of server-side calls and those that vocerod made.
func (r *Relay) itemEvent(frame realtime.Frame, e realtime.Event) {
	item := e.Get("item")
	id, text := item.Get("id").Str, realtime.ItemText(item)
	if id == r.up.unacked {
		r.up.unacked = ""
	}
	switch resp := r.up.owner(id); {
	case isOwnID(id), marker.IsResult(text), r.isServerSide(item):
	case resp != nil && e.Type == "conversation.item.retrieved" && resp.shown && resp.done && !resp.hidden:
		r.ports.ToClient(frame) // the client waits for it, even if the response was cut
	case resp != nil:
		r.show(resp, frame, e)
	case item.Get("role").Str == "assistant" && r.up.active != nil:
		r.show(r.up.active, frame, e)
	case !r.up.markers || item.Get("role").Str != "assistant" || !marker.Within(text):
		r.ports.ToClient(frame)
	}
}

func (r *Relay) isServerSide(item gjson.Result) bool {
	switch item.Get("type").Str {
	case "function_call":
		return !r.settings.clientOffers(item.Get("name").Str)
	case "function_call_output":
		return !slices.Contains(r.clientCalls, item.Get("call_id").Str)
	default:
		return false
	}
}

// forward sends the upstream a frame, after the settings.
func (r *Relay) forward(frame realtime.Frame) {
	r.configure()
	r.ports.ToUpstream(frame)
}

// send sends the upstream an event of vocerod's own.
func (r *Relay) send(event object) {
	event["event_id"] = r.newID("")
	r.forward(realtime.Encode(event))
}
