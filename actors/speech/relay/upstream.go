package relay

import (
	"cmp"
	"fmt"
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
	greeted    bool // it has sent something other than a refusal
	answered   bool // it has seen a response through

	early      backlog // what it sent before it was live
	bytesPerMS int     // of its audio

	active    *response       // nil if none is being made
	asked     *asked          // nil unless a response.create awaits its response
	lastAsked *asked          // for an error that comes after a response that was not its own
	listening bool            // the caller is speaking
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
	if up.asked != nil && up.asked.cue == r.cue && !up.asked.implied {
		r.next = up.asked.next
	}
	if resp := up.active; resp != nil {
		if !resp.cut {
			r.next = resp.asked
			r.next.due = true
			r.cut(resp, false)
		}
		if resp.shown {
			r.notify(object{"type": "response.done", "response": object{"id": resp.id, "object": "realtime.response", "status": "cancelled", "output": []any{}}})
		}
	}
	r.settings.pending = false
}

// Progress reports whether the upstream session has greeted and has answered.
func (r *Relay) Progress() (greeted, answered bool) {
	return r.up != nil && r.up.greeted, r.up != nil && r.up.answered
}

// FromUpstream handles a frame from the upstream.
func (r *Relay) FromUpstream(frame realtime.Frame) {
	up, e := r.up, frame.Event()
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
	case strings.HasPrefix(e.Type, "response."):
		r.responseEvent(frame, e)
	case e.Type == "session.created", e.Type == "session.updated":
		r.sessionEvent(frame, e)
	case e.Type == "error":
		r.errorEvent(frame, e)
	case e.Type == "conversation.item.added", e.Type == "conversation.item.done", e.Type == "conversation.item.retrieved":
		r.itemEvent(frame, e)
	case e.Type == "conversation.item.truncated", e.Type == "conversation.item.deleted":
		if !up.hides(e.Get("item_id").Str) {
			r.ports.ToClient(frame)
		}
	default:
		r.callerEvent(e)
		r.ports.ToClient(frame)
	}
	r.greet()
	r.respondIfDue()
}

// errorName returns an error's code. Some upstreams put it in the type.
func errorName(detail gjson.Result) string {
	return cmp.Or(detail.Get("code").Str, detail.Get("type").Str)
}

// fatal names the error by which an upstream ends its session, if e is one.
func fatal(e realtime.Event) string {
	if e.Type != "error" {
		return ""
	}
	switch name := errorName(e.Get("error")); name {
	case "session_expired", "session_limit_reached", "invalid_api_key", "beta_api_shape_disabled":
		return name
	default:
		return ""
	}
}

func (r *Relay) sessionEvent(frame realtime.Frame, e realtime.Event) {
	session := e.Get("session")
	r.up.bytesPerMS = audioRate(session, r.up.bytesPerMS)
	switch {
	case e.Type == "session.updated":
		r.ports.ToClient(r.settings.disguise(frame))
	case !r.greeted:
		r.ports.ToClient(frame)
		fallthrough
	default:
		r.up.beta = isBeta(decode(session.Raw))
	}
}

func (r *Relay) errorEvent(frame realtime.Frame, e realtime.Event) {
	name, about := errorName(e.Get("error")), e.Get("error.event_id").Str
	asked := r.up.asked
	busy := name == "conversation_already_has_active_response" || strings.Contains(e.Get("error.message").Str, "already has an active response")
	switch {
	case busy && r.refusedAsBusy(about):
	case asked != nil && isOwnID(about) && about == asked.eventID:
		r.up.asked = nil
		r.ports.ToConversation(messages.Responded{Cue: asked.cue, Fault: messages.Faultf(messages.CodeSpeech, "the speech upstream would not respond: %s", name)})
	case isOwnID(about) && strings.HasPrefix(e.Get("error.param").Str, "session"):
		r.refuse("", messages.Faultf(messages.CodeSpeech, "the speech upstream rejected %s: %s", e.Get("error.param").Str, name))
	case isOwnID(about): // a cancel or truncate that came too late, say
	case about == "" && r.up.risked[name] > 0:
		r.up.risked[name]--
	default:
		if asked != nil && !asked.implied && about == asked.eventID {
			r.up.asked = nil
		}
		if strings.HasPrefix(e.Get("error.param").Str, "session") || (about != "" && about == r.settings.eventID) {
			r.updateRejected()
		}
		r.ports.ToClient(frame)
	}
}

// callerEvent follows what the upstream hears.
func (r *Relay) callerEvent(e realtime.Event) {
	switch e.Type {
	case "input_audio_buffer.speech_started":
		// The upstream cancels its own response, unless it was told not to.
		r.interrupt(messages.Spoke{}, r.settings.turnedOff("interrupt_response"))
		r.up.listening = true
		r.userItem(e.Get("item_id").Str)
	case "input_audio_buffer.speech_stopped":
		r.speechEnded()
	case "input_audio_buffer.committed":
		id := e.Get("item_id").Str
		if !r.up.listening && !slices.Contains(r.up.userItems, id) {
			r.interrupt(messages.Spoke{}, true) // push to talk
		}
		r.up.listening = false
		r.userItem(id)
	case "conversation.item.input_audio_transcription.completed":
		id := cmp.Or(e.Get("item_id").Str, r.newID(""))
		r.ports.ToConversation(messages.Said{ID: r.historyID(id), Author: messages.User, Text: strings.Clone(e.Get("transcript").Str)})
	}
}

// userItem keeps the place of the caller's words, which may be transcribed only
// after they have been answered.
func (r *Relay) userItem(id string) {
	if id != "" && !slices.Contains(r.up.userItems, id) {
		r.up.userItems.add(strings.Clone(id))
		r.ports.ToConversation(messages.Said{ID: r.historyID(id), Author: messages.User})
	}
}

// speechEnded makes ready for the response that the upstream now starts by itself.
func (r *Relay) speechEnded() {
	// One that was asked for before the caller spoke would have begun by now.
	if up := r.up; up.asked == nil || up.asked.cue != r.cue {
		up.asked = nil
		if !r.settings.turnedOff("create_response") {
			up.asked = &asked{cue: r.cue, implied: true}
		}
	}
	r.truncateUnheard()
}

// historyID makes an item's id unique among all sessions, as upstreams that
// count from 1 do not.
func (r *Relay) historyID(itemID string) string {
	return fmt.Sprintf("%s.%d.%s", r.idPrefix, r.sessions, itemID)
}

// itemEvent hides the items of server-side calls and those that vocerod made.
func (r *Relay) itemEvent(frame realtime.Frame, e realtime.Event) {
	item := e.Get("item")
	id, text := item.Get("id").Str, realtime.ItemText(item)
	switch resp := r.up.owner(id); {
	case isOwnID(id), marker.IsResult(text), r.isServerSide(item):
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

// send sends the upstream an event of vocerod's own, and returns its id.
func (r *Relay) send(event object) string {
	id := r.newID("")
	event["event_id"] = id
	r.forward(realtime.Encode(event))
	return id
}
